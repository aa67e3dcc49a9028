import numpy as np
import pytest

from tagvote.words.foreign import are_foreign
from tagvote.words.irrefutable import kinds_of, may_be_names
from tagvote.words.protection import matching, read_protected
from tagvote.words.variants import respellings, written_variants

KINDS = {
    "place": [
        "Paris",
        "san francisco",
        "España",
        "Deutschland",
        "Paris, France",
        "Turkey",
        "東京",
        "Lake Tahoe",
        "Grand Canyon",
    ],
    "name": ["Anna", "Priya", "John Smith", "Grandma", "Oma", "Aunt Rose", "Daisy"],
    "date": ["2019", "2019-05-01", "Sept 12", "October", "1.5.19", "août", "80s", "July 4th"],
    "event": ["Wedding", "Anna's birthday", "road trip", "Urlaub"],
    "camera or technique": [
        "Nikon D200",
        "canon",
        "50mm",
        "f/1.8",
        "iPhone 12",
        "HDR",
        "geo:lat=51",
    ],
    "praise": ["beautiful", "abigfave", "FlickrDiamond", "5 stars", "topv111"],
    "rights": ["© Ann", "CC BY"],
    "": [
        "dog",
        "male",
        "island",
        "sunset",
        "birthday cake",
        "licence plate",
        "strip",
        "7",
        "犬",
        "azul",
        "cielo",
        "coral reef",
        "superbike",
        "challenger",
    ],
}


@pytest.mark.parametrize("kind", KINDS)
def test_kinds(kind):
    assert dict(zip(KINDS[kind], kinds_of(KINDS[kind]), strict=True)) == dict.fromkeys(
        KINDS[kind], kind
    )


def test_a_class_is_taken_for_what_can_be_seen():
    classes = ["daisy", "turkey", "boston terrier", "n02012849", "winter", "Paris", "Priya"]
    assert kinds_of(classes, classes=True).tolist() == [""] * 5 + ["place", "name"]


def test_a_hierarchy_states_kinds():
    branches = [["People", "Team", "Tiger"], ["Orte", "Garden"], ["Animals", "Family", "Dog"]]
    kinds = kinds_of(["tiger", "garden", "dog", "people"], branches=branches)
    assert kinds.tolist() == ["name", "place", "", ""]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Red  Fox", {"redfox"}),
        ("project*", {"projectx"}),
        ("AC/DC", {"ac/dc"}),
        ("animals", {"birds", "robin", "redfox"}),
        ("Animals|Birds", {"birds", "robin"}),
        ("animals > birds", {"birds", "robin"}),
        ("Animals/Birds/*", {"robin"}),
        ("Plants|Birds", set()),
        ("|", set()),
    ],
)
def test_what_a_line_protects(line, expected):
    words = ["redfox", "projectx", "ac/dc", "birds", "robin", "sky"]
    branches = [["Animals", "Birds", "Robin"], ["Animals", "Red Fox"]]
    assert matching(words, [line], branches) == expected


def test_a_list_as_people_save_it(tmp_path):
    (tmp_path / "list").write_bytes("\ufeff# a note\r\n#\r\n\r\n  sky \r\n#tbt\r\n".encode())
    assert read_protected(tmp_path / "list") == ["sky", "#tbt"]


def test_written_variants():
    expected = {
        ("dog", "dogs", "plural"),
        ("leaves", "leaf", "plural"),
        ("skies", "sky", "plural"),
        ("geese", "goose", "plural"),
        ("polar bears", "polarbear", "plural"),
        ("black_and_white", "black-and-white", "spacing"),
        ("cafe", "café", "accents"),
        ("elepahnt", "elephant", "misspelling"),
    }
    apart = "ski glass glasses new news horse house f/1.8 f18 fly flew pari paris strip stripes"
    words = [*sorted(into for _, into, _ in expected), *apart.split()]
    words += sorted(word for word, _, _ in expected)
    found = written_variants(words).itertuples(index=False)
    assert {(words[word], words[into], kind) for word, into, kind in found} == expected


def test_the_dictionary_corrects_usual_slips_and_no_word_of_another_language():
    slips = {
        "caterpiller": "caterpillar",
        "Manhatten Bridge": "Manhattan Bridge",
        "psuedo-HDR": "pseudo-HDR",
        "PAVILLION_2": "PAVILION_2",
    }
    right = ["Heathrow", "giraffes", "pavillon", "colour", "Müller", "img0001", ""]
    assert respellings([*slips, *right]) == [*slips.values(), *right]
    assert are_foreign(["Hund", "cielo azul", "猫", "dog", "carphoto"]).tolist() == [1, 1, 1, 0, 0]


def test_a_capital_hints_at_a_name_unless_every_word_has_one():
    common = np.array([True, True, True, False, False])
    lower, title = (
        ["dog", "sky", "Rex", "Heathrow", "red fox"],
        ["Dog", "Sky", "Sea", "Heathrow", "Red Fox"],
    )
    assert may_be_names(lower, common).tolist() == [False, False, True, True, False]
    assert may_be_names(title, common).tolist() == [False, False, False, True, False]
