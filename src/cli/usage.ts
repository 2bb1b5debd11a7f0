// The commands and their flags.

export const KINDS = ['corpus', 'dataset', 'chat', 'preference', 'prompts', 'triplets', 'qa', 'shards'] as const
export type Kind = (typeof KINDS)[number]

/** By the name of the option that each becomes: what it takes, and its line of help. */
const COMMON_FLAGS = {
  rows: ['N', 'how many rows of each set to read, or all (default: all for check, 2000 for init)'],
  redact: ['', 'show locations and counts only, and no text'],
  as: ['KIND', `what the data is: ${KINDS.join(', ')}`],
  split: ['NAME', 'which split of a folder or a Hub dataset to read'],
  subset: ['NAME', 'which subset to read'],
  format: ['FORMAT', "the files' format, where their name and content do not tell"],
  encoding: ['NAME', 'of text files that are not UTF-8, such as cp949'],
  delimiter: ['CHARACTER', "a CSV file's separator"],
  columns: ['A,B,C', 'the column names of a CSV file without a header'],
  quotes: ['BOOLEAN', 'false for a CSV file whose quotes are part of its text'],
  headerLine: ['N', "the line of a CSV file's header"],
  splitBy: ['UNIT', 'a document of plain text: line (default), paragraph or file'],
  field: ['NAME', 'the key that holds the rows of a JSON object, or the ids of a shard'],
  text: ['COLUMN', 'the text of a corpus'],
  messages: ['COLUMN', 'the messages of a conversation'],
  prompt: ['COLUMN', 'the prompt of a conversation, a pair or a prompt set'],
  answer: ['COLUMN', 'the answer to a prompt or a question'],
  chosen: ['COLUMN', 'the better answer of a pair'],
  rejected: ['COLUMN', 'the worse answer of a pair'],
  question: ['COLUMN', 'the question of a QA set'],
  context: ['COLUMN', 'its passage or passages'],
  groundTruth: ['COLUMN', 'what the reward for a prompt is computed from'],
  query: ['COLUMN', 'the query of a triplet'],
  positive: ['COLUMN', 'its positive text or texts'],
  negative: ['A,B', 'the columns of its negatives'],
  tokenizer: ['PATH', 'a tokenizer that is not recognised as one'],
  eos: ['TOKEN', 'the end token, as text or id; none for shards that have no such token'],
  addTokens: ['A,B', 'special tokens that your training script adds'],
  lowercase: ['BOOLEAN', 'whether a bare vocab.txt lowercases: true or false'],
  tiktoken: ['NAME', 'the encoding of a renamed tiktoken file, such as cl100k_base'],
  maxLength: ['N', "your trainer's sequence length, or its limit for prompts"],
  loader: ['FILE:NAME', "a Python function that returns your trainer's loader, to match with the data"],
  python: ['PATH', 'the interpreter for that, if it is not the active one'],
  trainOn: ['PART', 'what your trainer means to train on: assistant (default), last, completion or all'],
  labels: ['HOW', 'shifted, if your loss takes the labels as they are, or aligned, if your model shifts them'],
  dtype: ['TYPE', 'of shards without a header, such as uint16'],
  vocabularySize: ['N', 'for shards that come without a tokenizer'],
} as const

export const OWN_FLAGS = {
  check: {
    keep: ['FOLDER', 'write the rows that have no error into this new folder'],
    faults: ['FILE', 'write a line for every faulty row into this file'],
    baseline: ['FILE', 'let the faults pass that this file knows'],
    update: ['', "write today's faults into that file (short: -u)"],
    heldOut: ['PATH', 'a test set that must not be in the data; may be given again'],
    allow: ['CODE,CODE', 'findings to ignore'],
    json: ['', "print the result in report.json's form"],
  },
  init: { name: ['NAME', 'write NAME.test.ts (default: data)'] },
} as const
export const FLAGS = { ...COMMON_FLAGS, ...OWN_FLAGS.check, ...OWN_FLAGS.init }

export type Command = keyof typeof OWN_FLAGS
export type Flag = keyof typeof FLAGS
export const NAMES = Object.keys(FLAGS) as Flag[]
export const OF_TOKENS: Flag[] = ['maxLength', 'trainOn', 'addTokens']
export const spelled = (flag: string): string => flag.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)

function helpOn(flags: Record<string, readonly [value: string, help: string]>): string {
  const lines = Object.entries(flags).map(([flag, [value, help]]) => `--${spelled(flag)} ${value}`.padEnd(23) + help)
  return lines.map((line) => `  ${line}`).join('\n')
}

export const HELP = `Usage: vitest-llm-data check <paths...> [flags]
       vitest-llm-data init <paths...> [flags]

check reads all of your data and gives a verdict. It exits with 0 if that is sound, 1 if it has faults, and 2 if it
could not be checked. init writes a Vitest test for it, with all that it takes to run it, and overwrites nothing.

A path is a file, a folder, a quoted glob or an hf:// address, and holds a corpus, a dataset, conversations,
preference pairs, prompts, triplets, questions or token shards. Add one tokenizer, and perhaps a .jinja chat template,
to check the data as your trainer will see it. A COLUMN may be a path, such as reward_model.ground_truth.

  vitest-llm-data check chat.jsonl --keep clean/
  vitest-llm-data check hf://owner/model sft.parquet --max-length 4096
  vitest-llm-data check train.bin --dtype uint16 --vocabulary-size 50257 --eos 50256
  vitest-llm-data init tokenizer/ 'data/*.jsonl.gz'
  vitest-llm-data init model/ chat.jsonl --loader train/sft.py:make_loader

Flags of check:
${helpOn(OWN_FLAGS.check)}

Flags of init:
${helpOn(OWN_FLAGS.init)}

Flags of both, for what cannot be guessed:
${helpOn(COMMON_FLAGS)}
  --help, --version`

/** The flags for the options that an error advises. */
export function flagsFor(options: readonly string[]): string[] {
  return Object.keys(COMMON_FLAGS)
    .filter((flag) => options.includes(flag))
    .map((flag) => `--${spelled(flag)}`)
}
