"""A patient whose cells must show up nowhere."""

WORD = "Zyxomma"
NUMBER = "987654321"
INSIDE_BOUNDS = "765432.19"

LINES = {
    "valid": f"{WORD},50,25,{INSIDE_BOUNDS},A,true",
    "clamped": f"{WORD},{NUMBER},25,{NUMBER},A,true",
    "unlisted": f"{WORD},50,25,100,{WORD},{WORD}",
    "unreadable": f"{WORD},{NUMBER}.5,{WORD},100,A,true",
    "ragged": f"{WORD},{NUMBER}",
    "stray quote": f'{WORD},50,"{WORD},100,A,true',
}


def plant(data):
    """Append the patient to the clinic's CSV file."""
    with data.open("a") as file:
        file.writelines(f"{line}\n" for line in LINES.values())


def found_in(*outputs):
    """The canaries that any of these texts or bytes hold."""
    text = b"".join(each if isinstance(each, bytes) else each.encode() for each in outputs).lower()
    return [each for each in (WORD, NUMBER, INSIDE_BOUNDS) if each.lower().encode() in text]


def all_bytes(*folders):
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return b"".join(path.read_bytes() for path in files)
