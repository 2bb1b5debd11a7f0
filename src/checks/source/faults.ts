import type { RowFault } from '../../core/faults.js'
import type { Oddity } from './oddities.js'
import type { PartKind } from './parts.js'

export const MISSING: RowFault = {
  code: 'row-missing',
  what: 'that the trainer never gets',
  cause:
    'A filter, a split, a length limit or a file pattern leaves rows out, or the data was tokenized before the source changed.',
  fix: 'Find where the script drops them. If it splits off a validation set, give both loaders: [train, validation]. If it is meant to drop them, filter the source in the same way.',
}

export const NONE_FOUND: RowFault = {
  ...MISSING,
  cause: 'Not one row was found. The ids are of another tokenizer, or the loader reads other files.',
  fix: 'Give the tokenizer that the trainer uses, and the files that its data is made from.',
}

const DROP_LAST = {
  severity: 'warning',
  cause: 'No more is lost than fits into a last batch or row that is not full, which trainers often drop.',
  fix: 'To train on all of it, set drop_last=False and pad the last row.',
} as const

export const MISSING_AT_END: RowFault = { ...MISSING, ...DROP_LAST }

export const REPEATED: RowFault = {
  code: 'row-repeated',
  what: 'that the trainer gets more often than the source has',
  cause:
    'A file or shard is there twice, each worker or rank reads all, rows are drawn with replacement, or windows overlap.',
  fix: "List each file once, and split an IterableDataset by worker. If rows are repeated on purpose, set allow: ['row-repeated'].",
}

export const CUT: RowFault = {
  code: 'row-cut',
  what: 'of which the trainer gets only a part',
  cause: 'A length limit cuts them, as truncation=True does, or a packer drops what does not fit its row.',
  fix: 'Raise the limit, carry the rest into the next row, or take such rows out of the source.',
}

export const CUT_AT_END: RowFault = { ...CUT, ...DROP_LAST }

export const CHANGED: RowFault = {
  code: 'row-changed',
  what: 'whose text reaches the trainer changed',
  cause: 'A step between the file and the tokenizer rewrites the text: a cleaner, a wrong encoding, or the template.',
  fix: 'Remove that step. If the change is meant, make it in the files, or in the source with .map().',
}

export const SCATTERED: RowFault = {
  code: 'row-changed',
  what: 'whose messages reach the trainer apart, or in another order',
  cause: 'Columns were exchanged or are off by a row, turns were reordered, or each message was made a row of its own.',
  fix: "Keep each row's messages together, in their order.",
}

export const FOREIGN: RowFault = {
  code: 'foreign-text',
  unit: 'place',
  what: 'with text that is in no row of the source',
  cause:
    'The loader reads other files too, such as a test set or an old cache, or the script writes a column or a prompt twice.',
  fix: 'Narrow its file pattern, and clear its cache. If the text belongs in training, add its files to the source.',
}

const dropped = (what: string, cause: string, fix: string): RowFault => ({
  code: 'part-dropped',
  what: `without ${what}`,
  cause,
  fix,
})
const KEEP_FIELDS = 'Pass whole messages to the template, and check that it prints them, with toHaveSoundChatTemplate.'

const TURN = dropped(
  'one of the turns',
  'The script keeps only some turns, such as the first round or the last.',
  KEEP_FIELDS,
)

export const DROPPED: Record<PartKind, RowFault> = {
  text: dropped(
    'the prompt or the answer',
    'The script passes on only one of the two.',
    'Tokenize the prompt with each answer.',
  ),
  question: TURN,
  answer: TURN,
  turn: TURN,
  system: dropped(
    'the system message',
    'The script leaves it out or replaces it, or the template does not print it.',
    KEEP_FIELDS,
  ),
  tools: dropped(
    'the tools',
    'The column of tools is removed before the template is applied, or the template does not print them.',
    'Pass tools= to apply_chat_template, and keep that column.',
  ),
  call: dropped(
    'a tool call, or a part of one',
    'The script keeps only the role and content of messages, or rewrites the arguments.',
    KEEP_FIELDS,
  ),
  result: dropped(
    "a tool's result, or a part of one",
    'The script leaves out or shortens tool messages, or the template does not print them.',
    KEEP_FIELDS,
  ),
  reasoning: dropped(
    'the reasoning of the last answer',
    'The script strips it or keeps only the content, or the template does not print it.',
    KEEP_FIELDS,
  ),
  'earlier reasoning': {
    ...dropped(
      'the reasoning of an earlier answer',
      'Templates for reasoning models drop it by design.',
      'To train on it, make a row of each round.',
    ),
    severity: 'warning',
  },
}

export const ODDITIES: Record<Oddity, RowFault> = {
  swapped: {
    code: 'row-changed',
    what: 'with chosen and rejected swapped',
    cause: 'The columns were renamed the wrong way round, or the collator puts the rejected side first.',
    fix: 'Swap them back. As it is, the model learns to prefer the worse answer.',
  },
  flipped: {
    code: 'row-changed',
    what: 'whose answer reaches the trainer with the opposite label',
    cause: 'The labels were negated, cast from text, where bool("False") is True, or shuffled apart from their rows.',
    fix: 'Keep each label with its row. As it is, the model learns to give undesirable answers, or to avoid good ones.',
  },
  mispaired: {
    code: 'row-changed',
    what: "whose chosen side is set against another row's rejected side",
    cause: 'The two sides were shuffled, sorted or filtered apart.',
    fix: 'Shuffle and filter whole rows.',
  },
  role: {
    code: 'row-changed',
    what: 'with a message under another role',
    cause: 'The script maps roles wrongly, or sets them by position.',
    fix: 'Keep the role of each message.',
  },
  joined: {
    code: 'row-changed',
    what: 'whose answer runs into its prompt',
    cause: 'The script strips each text, and so the space or line break between the two is lost.',
    fix: 'Leave the ends of the texts as they are, or put a separator between them.',
  },
  nulls: {
    code: 'stray-null',
    what: 'whose tools or calls reach the trainer with nulls that the source does not have',
    cause: 'A table such as datasets.Dataset gives every call and tool the keys of all the others.',
    fix: 'Keep them as JSON, with the feature Json() or as strings, and parse them when you render.',
  },
  'quoted arguments': {
    code: 'tool-arguments-double-encoded',
    what: 'whose tool arguments reach the trainer quoted and escaped',
    cause: 'The arguments are a string of JSON when the template applies tojson to them.',
    fix: 'Give the template the arguments as objects.',
  },
  'earlier reasoning': DROPPED['earlier reasoning'],
}
