import { parseArgs } from 'node:util'
import { messageOf, UsageError } from '../core/errors.js'
import { quote } from '../core/quote.js'
import { didYouMean } from '../core/suggest.js'
import { FLAGS, NAMES, OF_TOKENS, OWN_FLAGS, spelled, type Command, type Flag } from './usage.js'

/** The flags that were given. It knows which were never asked for, so that none is ignored in silence. */
export class Flags {
  constructor(
    private readonly values: Record<string, unknown>,
    private readonly asked = new Set<string>(),
  ) {}

  get(flag: Flag): string | undefined {
    this.asked.add(spelled(flag))
    return this.values[spelled(flag)]?.toString()
  }

  /** Of a flag that may be given again. */
  all(flag: Flag): string[] {
    this.asked.add(spelled(flag))
    return (this.values[spelled(flag)] as string[] | undefined) ?? []
  }

  /** For one split of a folder that has several. */
  withSplit(split: string | undefined): Flags {
    return split === undefined ? this : new Flags({ ...this.values, split }, this.asked)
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
    throw new UsageError(
      `--${spelled(flag)} must be one of ${choices.join(', ')}, but is ${quote(text)}.${didYouMean(text, choices)}`,
    )
  }

  /** As options of the same names. */
  pick(...flags: Flag[]): Record<string, string | undefined> {
    return Object.fromEntries(flags.map((flag) => [flag, this.get(flag)]))
  }

  refuseUnused(): void {
    const unused = Object.keys(this.values).filter((flag) => !this.asked.has(flag))
    if (unused.length === 0) return
    const isOfTokens = OF_TOKENS.some((flag) => unused.includes(spelled(flag)))
    const fix = isOfTokens ? 'It needs a tokenizer and, for messages, a chat template.' : 'Leave it out, or see --help.'
    throw new UsageError(`Nothing that was found takes --${unused.join(' or --')}. ${fix}`)
  }
}

export function readArguments(args: string[]): {
  command: Command | 'help' | 'version'
  paths: string[]
  flags: Flags
} {
  const { values, positionals } = parse(args)
  const [command = '', ...paths] = positionals
  const read = { paths: [...new Set(paths)], flags: new Flags(values) }
  if (values.version) return { command: 'version', ...read }
  if (values.help || args.length === 0) return { command: 'help', ...read }
  if (command !== 'check' && command !== 'init') {
    const hint = didYouMean(command, Object.keys(OWN_FLAGS))
    throw new UsageError(`The commands are check and init, as in: vitest-llm-data check data.jsonl.${hint} See --help.`)
  }
  const other = command === 'check' ? 'init' : 'check'
  const foreign = (Object.keys(OWN_FLAGS[other]) as Flag[]).find((flag) => read.flags.has(flag))
  if (foreign) throw new UsageError(`--${spelled(foreign)} is a flag of ${other}, not of ${command}.`)
  if (paths.length === 0 && !read.flags.has('tokenizer'))
    throw new UsageError(`Name the files to test, as in: vitest-llm-data ${command} tokenizer/ data.jsonl`)
  return { command, ...read }
}

function parse(args: string[]): { values: Record<string, unknown>; positionals: string[] } {
  const own = NAMES.map((flag) => [spelled(flag), { type: FLAGS[flag][0] ? 'string' : 'boolean' }] as const)
  const options = {
    ...Object.fromEntries(own),
    'held-out': { type: 'string', multiple: true },
    allow: { type: 'string', multiple: true },
    update: { type: 'boolean', short: 'u' },
    help: { type: 'boolean', short: 'h' },
    version: { type: 'boolean' },
  } as const
  try {
    const parsed = parseArgs({ args, options, allowPositionals: true })
    const empty = Object.entries(parsed.values).find(([, value]) => [value].flat().includes(''))
    if (empty) throw new Error(`--${empty[0]} is empty`)
    return parsed
  } catch (error) {
    const [problem] = messageOf(error).split(/\.\s/) as [string]
    const unknown = /^Unknown option '(.*)'/.exec(problem)?.[1]
    const hint =
      unknown &&
      didYouMean(
        unknown,
        Object.keys(options).map((flag) => `--${flag}`),
      )
    throw new UsageError(`${problem}.${hint ?? ''} See --help.`)
  }
}
