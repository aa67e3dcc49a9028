import pytest
from photo_making import xmp

from tagvote.formats.metadata.fields import SUBJECT, TAGS_LIST
from tagvote.formats.metadata.xmp import RDF, DamagedXMP, Packet

DC = 'xmlns:d="http://purl.org/dc/elements/1.1/"'


@pytest.mark.parametrize(
    "packet",
    [
        xmp("é") + b"\0",
        xmp("é") + b'<?xpacket end="w"?>\n</rdf:li></rdf:Bag>\xff',
        b"\xef\xbb\xbf \n" + xmp("é"),
        *(xmp("é").decode().encode(name) for name in ("utf-16", "utf-16-be", "utf-32")),
        b'<?xml version="1.0" encoding="ISO-8859-1"?>' + xmp("é").decode().encode("latin-1"),
        f"<RDF xmlns=\"{RDF}\"><Description {DC} d:subject = 'é'/></RDF>".encode(),
        f'<r:RDF xmlns:r="{RDF}"><r:Description><d:subject {DC}>é</d:subject>'
        "</r:Description></r:RDF>".encode(),
    ],
)
def test_forms_of_one_packet(packet):
    assert Packet(packet).values(SUBJECT.name) == ["é"]
    changed = Packet(packet).changed({SUBJECT.name: ["<&>", "b"], TAGS_LIST.name: ["x\x01"]})
    assert [SUBJECT.read(changed), TAGS_LIST.read(changed)] == [["<&>", "b"], ["x"]]


def test_all_other_bytes_stay():
    def packet(word):
        odd = b'<!-- note --><a:b xmlns:a="urn:a" a:c="x\n&#xA;>"/>\r\n'
        return xmp(word).replace(b"<dc:subject>", odd + b"<dc:subject>")

    assert Packet(packet("old")).changed({SUBJECT.name: ["new"]}).data == packet("new")


@pytest.mark.parametrize(
    "packet", [xmp("a")[:-5], xmp("a") + xmp("b"), b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>']
)
def test_what_cannot_be_read_whole_is_refused(packet):
    with pytest.raises(DamagedXMP):
        Packet(packet)
