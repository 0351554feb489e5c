"""Reads the text in scans and photos with Tesseract, where it is installed."""
