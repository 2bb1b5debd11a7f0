// Names what the rows with one fault have in common.
import { basename } from 'node:path'
import { figure, plural } from '../../core/numbers.js'
import { listSome } from '../../core/quote.js'

/** Some rows of a file: how many, the first and the last by their index there, their sizes, and the steps between them. */
export class RowSet {
  count = 0
  first = -1
  last = -1
  readonly bytes = { least: Infinity, most: 0 }
  /** Null once there are two. */
  step: number | null | undefined

  add(index: number, bytes: number): void {
    if (this.count++ === 0) this.first = index
    else this.step = this.step === undefined || this.step === index - this.last ? index - this.last : null
    this.last = index
    this.bytes.least = Math.min(this.bytes.least, bytes)
    this.bytes.most = Math.max(this.bytes.most, bytes)
  }
}

/** The rows that have a fault, and the others. */
export interface Division {
  faulty: RowSet
  others: RowSet
}

const FEWEST = 3

export function patternOfRows(whole: Division, byFile: ReadonlyMap<string, Division>): string | undefined {
  const { faulty, others } = whole
  if (others.count === 0) return faulty.count > 1 ? 'every row' : undefined
  const touched = [...byFile].filter(([, file]) => file.faulty.count > 0)
  if (touched.every(([, file]) => file.others.count === 0))
    return `all of ${listSome(
      touched.map(([name]) => basename(name)),
      4,
    )}`
  if (faulty.count < FEWEST) return undefined
  const inFiles = new Set(touched.map(([, file]) => patternOfOrder(file)))
  const [inEach] = inFiles
  if (byFile.size > 1 && inFiles.size === 1 && inEach)
    return `${inEach} of ${
      touched.length === byFile.size
        ? 'each file'
        : listSome(
            touched.map(([name]) => basename(name)),
            4,
          )
    }`
  if (others.count < FEWEST) return patternOfOrder(whole)
  // A limit is in tokens, and these sizes are in bytes.
  const isLongest = faulty.bytes.least >= 0.7 * others.bytes.most && faulty.bytes.least >= 2 * others.bytes.least
  const isShortest = faulty.bytes.most <= 1.3 * others.bytes.least && others.bytes.most >= 2 * faulty.bytes.most
  return patternOfOrder(whole) ?? (isLongest ? 'the longest rows' : isShortest ? 'the shortest rows' : undefined)
}

function patternOfOrder({ faulty, others }: Division): string | undefined {
  const rows = faulty.count + others.count
  const isRegular = ({ count, step }: RowSet): boolean =>
    count >= FEWEST && typeof step === 'number' && step > 1 && (count + 1) * step > rows
  if (others.count === 0) return undefined
  if (faulty.first > others.last) return `all rows after the ${ordinal(others.count)}`
  if (faulty.last < others.first) return `the first ${plural(faulty.count, 'row')}`
  if (isRegular(faulty)) return `every ${ordinal(faulty.step!)} row`
  return isRegular(others) ? `all but every ${ordinal(others.step!)} row` : undefined
}

const ORDINALS = new Intl.PluralRules('en-US', { type: 'ordinal' })

function ordinal(count: number): string {
  return figure(count) + ({ one: 'st', two: 'nd', few: 'rd' }[ORDINALS.select(count) as string] ?? 'th')
}

/** What a first difference is, from the two texts that start at it. */
export function kindOfChange(source: string, trainer: string): string | undefined {
  const [own = '', other = ''] = [source, trainer].map(([first]) => first)
  if (/^[ \t]*[\r\n]/.test(source)) return 'at a line break'
  if (/\s/.test(own) || /\s/.test(other)) return 'in whitespace'
  if (own.toLowerCase() === other.toLowerCase()) return 'in the case of a letter'
  if (own > '\x7f') return 'at a character outside ASCII'
  return /\d/.test(own) ? 'at a digit' : /\p{P}|\p{S}/u.test(own) ? 'at a punctuation mark' : undefined
}

/** Counts descriptions, to find one that fits nearly all. */
export class Descriptions {
  #count = 0
  readonly #counts = new Map<string, number>()

  add(...descriptions: (string | undefined)[]): void {
    this.#count++
    for (const each of descriptions)
      if (each && (this.#counts.size < 10_000 || this.#counts.has(each)))
        this.#counts.set(each, (this.#counts.get(each) ?? 0) + 1)
  }

  get usual(): string | undefined {
    return [...this.#counts].find(([, count]) => count > 1 && count >= 0.8 * this.#count)?.[0]
  }
}
