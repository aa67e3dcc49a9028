"""The names in an output folder. The workflow's rules import them, so this loads nothing."""

from tagvote.formats.photo_files import WORK_FOLDER

TABLES = ("tags", "boxes", "suggestions", "reliable", "merges", "duplicates", "skipped")
PAGE, SUMMARY = "index.html", "summary.json"
TABLES_AND_PAGE = (*(f"{name}.csv" for name in TABLES), SUMMARY, PAGE)
PAGE_FILES = "review"
THUMBNAILS = "thumbnails"  # among the page's files
PROTECTED = "protected.txt"

HISTORY = f"{WORK_FOLDER}/run.json"
RESULTS = f"{WORK_FOLDER}/results.zip"
VECTORS = f"{WORK_FOLDER}/searchable.zip"
MARKS = f"{WORK_FOLDER}/marks.sqlite"
JOURNAL = f"{WORK_FOLDER}/journal.sqlite"
JUDGEMENTS = f"{WORK_FOLDER}/judgements"
COLLECTION_ID = f"{WORK_FOLDER}/collection-id"
PRIVATE_PAGE_FILES = f"{WORK_FOLDER}/review"  # with the photos that must not be sent to others
