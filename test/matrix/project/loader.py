import itertools


def make(wrong=None):
    for batch in itertools.count():
        ids = list(range(batch, batch + 9))
        yield {"input_ids": [ids[:-1]], "targets": [ids[:-1] if batch == wrong else ids[1:]]}
