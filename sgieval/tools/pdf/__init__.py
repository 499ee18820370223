"""Reading PDFs with PyMuPDF, in processes of their own."""
