"""Several recordings of the same variables."""

from dataclasses import replace

from corrgan.errors import InputError
from corrgan.matrix.labels import name_some
from corrgan.readers.options import Recording


def with_same_variables(recordings: list[Recording]) -> list[Recording]:
    """Each recording with the first one's columns, matched by label and never by position."""
    first = recordings[0]
    labels = first.frame.columns
    spelling = {str(label).casefold(): label for label in labels}
    result = [first]
    for part in recordings[1:]:
        frame = part.frame
        if len(spelling) == len(labels):
            frame = frame.rename(columns=lambda label: spelling.get(str(label).casefold(), label))
        lacks = [str(label) for label in labels if label not in frame.columns]
        adds = [
            str(label)
            for label in frame.columns[~frame.columns.isin(labels) | frame.columns.duplicated()]
        ]
        if lacks or adds:
            differences = [
                f"{verb} {name_some(names)}"
                for verb, names in (("lacks", lacks), ("adds", adds))
                if names
            ]
            raise InputError(
                f"{part.name} has other variables than {first.name}: it "
                f"{' and '.join(differences)}; keep only those that all recordings share"
            )
        result.append(replace(part, frame=frame[labels]))
    return result
