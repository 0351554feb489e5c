"""The Telegram bot. An update goes through these modules, in this order:

polling → dispatcher (with batching and admission) → responder → interpreter → delivery → outbox
"""
