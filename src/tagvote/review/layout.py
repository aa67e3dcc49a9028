"""The names in an output folder."""

from tagvote.formats.photo_files import WORK_FOLDER

TABLES_AND_PAGE = (
    "tags.csv",
    "suggestions.csv",
    "reliable.csv",
    "merges.csv",
    "duplicates.csv",
    "skipped.csv",
    "index.html",
)
PAGE_FILES = "review"
THUMBNAILS = f"{PAGE_FILES}/thumbnails"
RECORD = f"{WORK_FOLDER}/results/photos/record.parquet"
RECORD_FORMAT = 1
GROUNDS = f"{WORK_FOLDER}/grounds.zip"
SEARCHABLE = f"{WORK_FOLDER}/searchable.zip"
LEDGER = f"{WORK_FOLDER}/marks.sqlite"
COLLECTION_ID = f"{WORK_FOLDER}/collection-id"
PROTECTED = "protected.txt"
