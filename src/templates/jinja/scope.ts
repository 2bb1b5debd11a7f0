import { figure } from '../../core/numbers.js'
import { TemplateError } from '../../core/python/error.js'
import { MAX_RANGE, runaway, visit } from '../../core/python/limits.js'
import { str, strftime } from '../../core/python/print.js'
import {
  Callable,
  entriesOf,
  fail,
  integerOf,
  isDict,
  itemsOf,
  Namespace,
  type Keywords,
} from '../../core/python/values.js'

function dictOf([from]: unknown[], keywords: Keywords): Map<unknown, unknown> {
  const pairs = isDict(from) ? entriesOf(from) : itemsOf(from).map((pair) => itemsOf(pair) as [unknown, unknown])
  return new Map([...pairs, ...keywords])
}

function range(args: unknown[]): number[] {
  const [start = 0, end = 0, step = 1] = (args.length === 1 ? [0, ...args] : args).map(integerOf)
  const length = Math.max(0, Math.ceil((end - start) / (step || fail('the step of a range cannot be zero'))))
  if (length > MAX_RANGE) runaway(`it asked for a range of more than ${figure(MAX_RANGE)} numbers`)
  return visit(Array.from({ length }, (_, i) => start + i * step))
}

const GLOBALS = new Map(
  Object.entries({
    range: new Callable(range),
    dict: new Callable(dictOf),
    namespace: new Callable((args, keywords) => new Namespace(dictOf(args, keywords))),
    strftime_now: new Callable(([format]) => strftime(str(format), new Date())),
    raise_exception: new Callable(([message]) => {
      throw new TemplateError(str(message), true)
    }),
  }),
)

/** The state of one render. */
export interface Run {
  variables: Record<string, unknown>
  /** What has been printed, or what the innermost macro or `set` block has. */
  text: string
  /** How many macros and blocks are holding their text back. At 0, `text` is the result so far. */
  depth: number
  /** The length of the result, while `depth` is above 0. */
  printed: number
  generation: [number, number][]
  /** If present, it gets what each turn of a loop printed, under the loop's item. */
  turns: Map<unknown, [number, number]> | undefined
}

export class Scope {
  private names: Map<string, unknown> | undefined

  constructor(
    readonly run: Run,
    private readonly parent?: Scope,
  ) {}

  inner(): Scope {
    return new Scope(this.run, this)
  }

  set(name: string, value: unknown): undefined {
    ;(this.names ??= new Map()).set(name, value)
  }

  get(name: string): unknown {
    const value = this.names?.get(name)
    if (value !== undefined || this.names?.has(name)) return value
    if (this.parent) return this.parent.get(name)
    return Object.hasOwn(this.run.variables, name) ? this.run.variables[name] : GLOBALS.get(name)
  }
}
