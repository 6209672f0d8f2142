"""The files of office suites: documents, slides and sheets, each a ZIP archive of XML."""
