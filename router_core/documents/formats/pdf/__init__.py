"""Reads PDF. PDFium says where each character and line is; the rest puts them in reading order."""
