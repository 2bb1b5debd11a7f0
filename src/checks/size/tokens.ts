import type { Entry } from '../../core/entry.js'
import { InputError, UsageError } from '../../core/errors.js'
import { quoteSome } from '../../core/quote.js'
import { isRecord } from '../../core/values.js'
import { namesOfPart } from '../../io/column-names.js'
import { isTurn, type Row } from '../../io/columns.js'
import { encodeGroup } from '../../tokenizers/encode.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { stringsIn, type ComparedPart } from '../common/compared-part.js'

/** A row that has one of these has the whole example in it, and its other columns would count twice. */
const WHOLES = [namesOfPart('text'), namesOfPart('messages')]
const CHOSEN = namesOfPart('chosen')
const PARTS = namesOfPart('system', 'prompt', 'task', 'context', 'messages', 'answer', 'chosen', 'rejected')
const BATCH = { characters: 256 * 1024, texts: 2048 }

/** Counts the tokens of rows by their group. Texts wait until there are enough to encode together. */
export class TokenCounts {
  private readonly counts = new Map<string | undefined, number>()
  private readonly waiting: (Entry<string> & { group: string | undefined })[] = []
  private characters = 0

  constructor(
    private readonly tokenizer: LoadedTokenizer | undefined,
    private readonly part: ComparedPart,
    private readonly signal: AbortSignal | undefined,
  ) {}

  add(entry: Entry<unknown>, group: string | undefined): Promise<void> | undefined {
    const { value, location } = entry
    const counted =
      this.part.by === undefined || (this.part.columns && !isRecord(value)) ? usualPart(entry) : this.part.of(entry)
    if (isIds(counted)) this.count(group, counted.length)
    for (const text of isIds(counted) ? [] : textsIn(counted)) {
      this.waiting.push({ value: text, location, group })
      this.characters += text.length
    }
    return this.characters >= BATCH.characters || this.waiting.length >= BATCH.texts ? this.encode() : undefined
  }

  /** Call when all rows are added. */
  async take(): Promise<Map<string | undefined, number>> {
    await this.encode()
    return this.counts
  }

  private async encode(): Promise<void> {
    const { tokenizer, signal } = this
    const texts = this.waiting.splice(0)
    this.characters = 0
    if (texts.length === 0) return
    if (!tokenizer)
      throw new UsageError("toHaveDatasetSize: unit: 'token' needs the option tokenizer, or rows with input_ids.")
    const { ids } = await encodeGroup(tokenizer, texts, { signal, fast: true })
    texts.forEach(({ group }, i) => this.count(group, ids[i]!.length))
  }

  private count(group: string | undefined, tokens: number): void {
    this.counts.set(group, (this.counts.get(group) ?? 0) + tokens)
  }
}

function cellsOf(row: Row, names: readonly string[]): unknown[] {
  return Object.keys(row).flatMap((key) => (names.includes(key.trim().toLowerCase()) ? [row[key]] : []))
}

function usualPart({ value: row, location }: Entry<unknown>): unknown {
  if (!isRecord(row)) return row
  if (isIds(row.input_ids)) return row.input_ids
  const parts = cellsOf(row, PARTS)
  const [texts, messages] = WHOLES.map((names) => cellsOf(row, names))
  const isPair = cellsOf(row, CHOSEN).some(Boolean)
  const whole = isPair ? undefined : (texts!.find(Boolean) ?? messages!.find(Boolean))
  if (whole || parts.length + texts!.length > 0) return whole ?? parts
  throw new InputError('This row has no usual column of text, so its tokens cannot be counted.', {
    location,
    evidence: `Its columns: ${quoteSome(Object.keys(row), 20)}`,
    fix: 'Name the columns to count in by.',
  })
}

function isIds(value: unknown): value is ArrayLike<number> {
  return ArrayBuffer.isView(value) || (Array.isArray(value) && /^(number|bigint)$/.test(typeof value[0]))
}

/** Of a message only what it says, without its role. */
function textsIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(textsIn)
  if (!isRecord(value)) return stringsIn(value)
  const partText = 'type' in value ? value.text : undefined
  const { content, value: said, parts, tool_calls: calls } = value
  if (isTurn(value as unknown)) return textsIn([content ?? said ?? parts, calls])
  return textsIn(partText ?? Object.values(value))
}
