"""PDFs made for tests. The study in them is made up."""

import pymupdf

TABLE = [
    ("Catalyst", "Runs", "Yield (%)"),
    ("Palladium", "3", "71.2"),
    ("Nickel", "3", "56.6"),
    ("Copper", "3", "40.1"),
]
LEFT = [
    "We compared three metal catalysts in one cross-",
    "coupling reaction. Each run used the same sol-",
    "vent, the same base and the same temperature, so",
    "that only the metal differed between the runs.",
]
RIGHT = [
    "Palladium gave the highest yield in every run.",
    "Nickel may be the better choice where cost mat-",
    "ters, but we tested one substrate only, and the",
    "order could differ for others that we did not try.",
]


def paper(*further_pages, **saving):
    """Two columns and a table with rules above and below, as journals set them."""
    document = pymupdf.open()
    page = document.new_page()
    page.insert_text((72, 80), "Three catalysts for one coupling", fontsize=17, fontname="tibo")
    # The right column is drawn first, so the order in the file is not the reading order.
    for x, heading, lines in ((310, "2 Discussion", RIGHT), (72, "1 Method", LEFT)):
        page.insert_text((x, 130), heading, fontsize=12, fontname="tibo")
        page.insert_text((x, 152), lines, fontsize=10, fontname="tiro")
    for number, row in enumerate(TABLE):
        for x, cell in zip((76, 160, 220), row, strict=True):
            page.insert_text((x, 240 + 16 * number), cell, fontsize=10, fontname="tiro" if number else "tibo")
    for y in (228, 245, 294):
        page.draw_line((72, y), (280, y), width=0.6)
    page.insert_text((72, 312), "Table 1: Mean yield of each catalyst.", fontsize=10, fontname="tiro")
    for text in further_pages:
        document.new_page().insert_text((72, 80), text, fontsize=10)
    document.set_metadata({"creationDate": "D:20210304000000"})
    return document.tobytes(deflate=True, no_new_id=True, **saving)


def scan():
    document = pymupdf.open()
    page = document.new_page()
    page.insert_image(page.rect, pixmap=pymupdf.open(stream=paper())[0].get_pixmap(dpi=40))
    return document.tobytes(deflate=True)


def blank_pages(count):
    document = pymupdf.open()
    for _ in range(count):
        document.new_page()
    return document.tobytes()


def endless():
    """A few kilobytes in which each form draws the next one ten times, twelve levels deep."""
    document = pymupdf.open()
    page, inner = document.new_page(), None
    for _ in range(12):
        form = document.get_new_xref()
        uses = f"/Resources<</XObject<</X {inner} 0 R>>>>" if inner else ""
        document.update_object(form, f"<</Type/XObject/Subtype/Form/BBox[0 0 9 9]{uses}>>")
        document.update_stream(form, b"/X Do " * 10 if inner else b"0 0 1 1 re f")
        inner = form
    page.insert_text((72, 80), "x")
    document.xref_set_key(page.xref, "Resources", f"<</XObject<</X {inner} 0 R>>>>")
    document.update_stream(page.get_contents()[0], b"/X Do")
    return document.tobytes()
