"""Name a file's kind from its extension. The readers look at its content first."""

from pathlib import PurePath

_EXTENSIONS = {
    "Excel workbook": "xlsx xlsm xltx xlsb xls",
    "spreadsheet": "ods",
    "CSV table": "csv",
    "TSV table": "tsv tab",
    "PDF document": "pdf",
    "Word document": "docx docm doc",
    "text document": "odt rtf",
    "slide deck": "pptx ppsx ppt odp",
    "web page": "html htm xhtml",
    "XML file": "xml",
    "JSON file": "json geojson",
    "JSON Lines file": "jsonl ndjson",
    "JSON-LD file": "jsonld",
    "SQLite database": "sqlite sqlite3",
    "dBase table": "dbf",
    "e-mail": "eml msg",
    "e-book": "epub",
    "Jupyter notebook": "ipynb",
    "Python script": "py",
    "source code": "c cc cpp cs css go h hpp java js jl kt lua php pl r rb rs sh sql swift ts",
    "protein structure": "pdb ent",
    "text file": "txt md rst tex cif log srt vtt yaml yml toml ini",
    "ZIP archive": "zip",
    "archive": "tar gz tgz bz2 xz",
    "image": "png jpg jpeg gif webp bmp tif tiff avif heic ico",
    "audio": "mp3 wav flac m4a ogg oga opus aac aiff aif wma amr",
    "video": "mp4 mov mkv webm avi m4v mpg mpeg wmv flv ogv 3gp",
}


def file_kind(name: str) -> str:
    """Return a few words for a file's kind, such as `Excel workbook`, from its name alone."""
    extension = PurePath(name).suffix.lower().removeprefix(".")
    for kind, extensions in _EXTENSIONS.items():
        if extension in extensions.split():
            return kind
    return "file"
