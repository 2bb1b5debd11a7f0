import type { Chunks, Entry } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import { rowTooLong, type Limits } from '../limits.js'
import { closingQuote, isEscaped } from './json-value.js'

/** The text of each value in a JSON array, or of values that follow one another, without holding the whole. */
export async function* splitValues(
  text: AsyncIterable<string>,
  file: string,
  inArray: boolean,
  limits: Limits,
): Chunks<string> {
  const splitter = new ValueSplitter(file, inArray, limits)
  for await (const piece of text) {
    const values: Entry<string>[] = []
    const fault = splitter.push(piece, values)
    if (values.length > 0) yield values
    if (fault) throw fault
  }
  // Of a row that the file ended in, the parser says best what is wrong with it.
  if (splitter.open) yield [splitter.open]
  splitter.end()
}

const [NEWLINE, QUOTE, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Array.from('\n",[]{}', (each) =>
  each.charCodeAt(0),
)

const MEND = 'Mend the file here or, if it was cut off, write it again.'
const ARRAYS = 'If each line is a row, make it an object, such as {"messages": [...]}. Otherwise join the arrays.'

/** Finds where each row's text starts and ends, by brackets and quotes alone. `JSON.parse` then judges the row. */
class ValueSplitter {
  private expects: 'array' | 'first' | 'value' | 'comma' | 'nothing'
  private line = 1
  private row = 0
  /** The row being read, with the text that earlier pieces gave it. */
  open: Entry<string> | undefined
  private depth = 0
  private inString = false
  private escaped = false

  constructor(
    private readonly file: string,
    private readonly inArray: boolean,
    private readonly limits: Limits,
  ) {
    this.expects = inArray ? 'array' : 'value'
  }

  /** Adds the rows that end in this piece to `out`, and returns the fault that stopped it, if any. */
  push(piece: string, out: Entry<string>[]): InputError | undefined {
    for (let at = 0; at < piece.length;) {
      if (this.open) {
        const end = this.endOfValue(piece, at)
        this.open.value += piece.slice(at, end)
        if (this.open.value.length > this.limits.maxRowLength)
          return rowTooLong(this.open.location, this.limits, 'a bracket or a quote that is not closed')
        if (end === undefined) return undefined
        out.push(this.open)
        this.open = undefined
        this.expects = this.inArray ? 'comma' : 'value'
        at = end
        continue
      }
      const unit = piece.charCodeAt(at++)
      if (unit === NEWLINE) this.line++
      if (unit === NEWLINE || unit === 0x20 || unit === 0x09) continue
      if (this.expects === 'nothing')
        return this.fault('There is more text after the end of the JSON array.', unit === OPEN_LIST ? ARRAYS : MEND)
      if (this.expects === 'array') this.expects = 'first'
      else if (unit === CLOSE_LIST && this.inArray) this.expects = 'nothing'
      else if (this.expects === 'comma') {
        if (unit !== COMMA) return this.fault('A comma is missing between two rows, or a bracket or a quote before it.')
        this.expects = 'value'
      } else if (unit === COMMA || unit === CLOSE_LIST || unit === CLOSE_OBJECT) {
        return this.fault(`There is a stray ${String.fromCharCode(unit)} between the rows.`)
      } else {
        this.open = { value: '', location: { file: this.file, line: this.line, row: this.row++ } }
        at--
      }
    }
    return undefined
  }

  /** The index after the open row's end, or undefined if it goes on past this piece. */
  private endOfValue(piece: string, from: number): number | undefined {
    for (let at = from; at < piece.length; at++) {
      if (this.inString) {
        const start = this.escaped ? at + 1 : at
        at = closingQuote(piece, start)
        this.escaped = at === -1 && isEscaped(piece, piece.length, start)
        if (at === -1) return undefined
        this.inString = false
        if (this.depth === 0) return at + 1
        continue
      }
      const unit = piece.charCodeAt(at)
      const closes = unit === CLOSE_OBJECT || unit === CLOSE_LIST
      if (this.depth === 0 && (closes || unit === COMMA || unit === NEWLINE)) return at
      if (unit === QUOTE) this.inString = true
      else if (unit === NEWLINE) this.line++
      else if (unit === OPEN_OBJECT || unit === OPEN_LIST) this.depth++
      else if (closes && --this.depth === 0) return at + 1
    }
    return undefined
  }

  end(): void {
    if (this.inArray && this.expects !== 'nothing') throw this.fault('The file ends before its JSON array is closed.')
  }

  private fault(problem: string, fix = MEND): InputError {
    return new InputError(problem, { location: { file: this.file, line: this.line }, fix })
  }
}
