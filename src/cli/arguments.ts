import { parseArgs } from 'node:util'
import { messageOf, UsageError } from '../core/errors.js'
import { quote } from '../core/quote.js'

export const KINDS = ['corpus', 'dataset', 'chat', 'preference', 'qa', 'shards'] as const
export type Kind = (typeof KINDS)[number]

/** By the name of the option that each becomes: what it takes, and its line of help. */
const FLAGS = {
  name: ['NAME', 'write NAME.test.ts (default: data)'],
  rows: ['N', 'how many rows of each set init reads, or all (default: 2000)'],
  redact: ['', 'show locations and counts only, here and in the tests'],
  as: ['KIND', `what the data is: ${KINDS.join(', ')}`],
  split: ['NAME', 'which split of a folder or a Hub dataset to read'],
  subset: ['NAME', 'which subset to read'],
  format: ['FORMAT', "the files' format, where their name and content do not tell"],
  encoding: ['NAME', 'of text files that are not UTF-8, such as cp949'],
  delimiter: ['CHARACTER', "a CSV file's separator"],
  columns: ['A,B,C', 'the column names of a CSV file without a header'],
  headerLine: ['N', "the line of a CSV file's header"],
  splitBy: ['UNIT', 'a document of plain text: line (default), paragraph or file'],
  field: ['NAME', 'the key that holds the rows of a JSON object, or the ids of a shard'],
  text: ['COLUMN', 'the text of a corpus'],
  messages: ['COLUMN', 'the messages of a conversation'],
  prompt: ['COLUMN', 'the prompt of a conversation or a pair'],
  answer: ['COLUMN', 'the answer to a prompt or a question'],
  chosen: ['COLUMN', 'the better answer of a pair'],
  rejected: ['COLUMN', 'the worse answer of a pair'],
  question: ['COLUMN', 'the question of a QA set'],
  context: ['COLUMN', 'its passage or passages'],
  tokenizer: ['PATH', 'a tokenizer that is not recognised as one'],
  eos: ['TOKEN', 'the end token, as text or id; none for shards that have no such token'],
  addTokens: ['A,B', 'special tokens that your training script adds'],
  lowercase: ['BOOLEAN', 'whether a bare vocab.txt lowercases: true or false'],
  tiktoken: ['NAME', 'the encoding of a renamed tiktoken file, such as cl100k_base'],
  maxLength: ['N', "your trainer's sequence length"],
  loader: ['FILE:NAME', "a Python function that returns your trainer's loader, to match with the data"],
  python: ['PATH', 'the interpreter for that, if it is not the active one'],
  trainOn: ['PART', 'what your trainer means to train on: assistant (default), last, completion or all'],
  labels: ['HOW', 'shifted, if your loss takes the labels as they are, or aligned, if your model shifts them'],
  dtype: ['TYPE', 'of shards without a header, such as uint16'],
  vocabularySize: ['N', 'for shards that come without a tokenizer'],
} as const

export type Flag = keyof typeof FLAGS
const NAMES = Object.keys(FLAGS) as Flag[]
const spelled = (flag: string): string => flag.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)

export const HELP = `Usage: vitest-llm-data init <paths...> [flags]

Looks at your files and writes a Vitest test for them, with all that it takes to run it. It overwrites nothing.
A path is a file, a folder, a quoted glob or an hf:// address, and holds a corpus, a dataset, conversations,
preference pairs, questions or token shards. Add one tokenizer, and perhaps a .jinja chat template, to check the data
as your trainer will see it.

  vitest-llm-data init tokenizer/ 'data/*.jsonl.gz'
  vitest-llm-data init hf://owner/model sft.parquet --max-length 4096
  vitest-llm-data init model/ chat.jsonl --loader train/sft.py:make_loader
  vitest-llm-data init train.bin --dtype uint16 --vocabulary-size 50257 --eos 50256

Flags, for what cannot be guessed:
${NAMES.map((flag) => `  ${`--${spelled(flag)} ${FLAGS[flag][0]}`.padEnd(23)}${FLAGS[flag][1]}`).join('\n')}
  --help, --version`

/** The flags that were given. It knows which were never asked for, so that none is ignored in silence. */
export class Flags {
  readonly #asked = new Set<string>()

  constructor(private readonly values: Record<string, unknown>) {}

  get(flag: Flag): string | undefined {
    this.#asked.add(spelled(flag))
    return this.values[spelled(flag)]?.toString()
  }

  has(flag: Flag): boolean {
    return this.values[spelled(flag)] !== undefined
  }

  count(flag: Flag): number | undefined {
    const text = this.get(flag)
    if (text === undefined) return undefined
    if (/^[1-9]\d{0,14}$/.test(text)) return Number(text)
    throw new UsageError(`--${spelled(flag)} must be a whole number above 0, but is ${quote(text)}.`)
  }

  oneOf<T extends string>(flag: Flag, choices: readonly T[]): T | undefined {
    const text = this.get(flag)
    if (text === undefined || choices.includes(text as T)) return text as T | undefined
    throw new UsageError(`--${spelled(flag)} must be one of ${choices.join(', ')}, but is ${quote(text)}.`)
  }

  /** As options of the same names. */
  pick(...flags: Flag[]): Record<string, string | undefined> {
    return Object.fromEntries(flags.map((flag) => [flag, this.get(flag)]))
  }

  refuseUnused(): void {
    const unused = Object.keys(this.values).filter((flag) => !this.#asked.has(flag))
    if (unused.length > 0)
      throw new UsageError(`Nothing that was found takes --${unused.join(' or --')}. Leave it out, or see --help.`)
  }
}

export function readArguments(args: string[]): { command: 'init' | 'help' | 'version'; paths: string[]; flags: Flags } {
  const { values, positionals } = parse(args)
  const [command, ...paths] = positionals
  const read = { paths: [...new Set(paths)], flags: new Flags(values) }
  if (values.version) return { command: 'version', ...read }
  if (values.help || args.length === 0) return { command: 'help', ...read }
  if (command !== 'init') throw new UsageError('The only command is init: vitest-llm-data init <paths...>. See --help.')
  if (paths.length === 0 && !read.flags.has('tokenizer'))
    throw new UsageError('Name the files to test, as in: vitest-llm-data init tokenizer/ data.jsonl')
  return { command, ...read }
}

function parse(args: string[]): { values: Record<string, unknown>; positionals: string[] } {
  const own = NAMES.map((flag) => [spelled(flag), { type: FLAGS[flag][0] ? 'string' : 'boolean' }] as const)
  const options = {
    ...Object.fromEntries(own),
    help: { type: 'boolean', short: 'h' },
    version: { type: 'boolean' },
  } as const
  try {
    return parseArgs({ args, options, allowPositionals: true })
  } catch (error) {
    throw new UsageError(`${messageOf(error).split(/\.\s/)[0]}. See --help.`)
  }
}

/** The flags for the options that an error advises. */
export function flagsFor(options: readonly string[]): string[] {
  return NAMES.filter((flag) => options.includes(flag)).map((flag) => `--${spelled(flag)}`)
}
