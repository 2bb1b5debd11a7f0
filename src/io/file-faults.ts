import type { RowFault } from '../core/faults.js'

/** The ways in which a source can lack data that it seems to hold. */
export const FILE_FAULTS = {
  empty: {
    code: 'empty-file',
    unit: 'file',
    what: 'without any data',
    cause: 'A download, a copy or the job that wrote it failed, or a filter left nothing.',
    fix: "Fetch or write it again. If it is meant to be empty, as a partition may be, allow: ['empty-file'].",
  },
  missing: {
    code: 'missing-file',
    unit: 'file',
    what: 'missing from a numbered series',
    cause: 'The names say how many shards there are. A download or the job that wrote them did not finish.',
    fix: 'Fetch or write the rest. To check a part on purpose, list its files, or give a pattern that only they match.',
  },
  unmatched: {
    code: 'missing-file',
    unit: 'pattern',
    what: "in the dataset's card without a file",
    cause: 'A download did not finish, or the card is out of date.',
    fix: 'Fetch the rest, or take the pattern out of the card.',
  },
  foreign: {
    code: 'foreign-file',
    unit: 'file',
    what: 'with rows of another kind than the rest',
    cause: "A server's error was saved in place of a shard, or the file belongs to something else.",
    fix: 'Fetch it again, or leave it out with a pattern.',
  },
  packed: {
    code: 'foreign-file',
    unit: 'shard',
    what: 'still compressed, and so not read',
    cause: 'The others were unpacked, and this was not.',
    fix: 'Unpack it, as the trainer needs too.',
  },
  headerless: {
    code: 'missing-header',
    unit: 'file',
    what: 'without the header of the others',
    cause: 'A table was split by lines, so the first row of this part is taken for the names of its columns.',
    fix: 'Give each file the header. If none has one, name the columns: { columns: [...] }.',
  },
  unfinished: {
    code: 'unfinished-file',
    unit: 'file',
    what: 'not written to the end',
    cause: 'Its writer or its download was interrupted.',
    fix: 'Write or fetch it again, and remove what is left of the first attempt.',
  },
  unlisted: {
    code: 'unlisted-source',
    unit: 'source',
    what: 'of which only the cached files could be found',
    cause: 'The Hub cannot be asked which files there are, and the cache may hold only some.',
    fix: 'Run once online, which stores the list. Or say how many there are: { expect: { files: 2 } }.',
  },
} satisfies Record<string, RowFault>
