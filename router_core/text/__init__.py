"""Words, stems, spelling, dates, addresses and decoding. It knows nothing of chats or models."""
