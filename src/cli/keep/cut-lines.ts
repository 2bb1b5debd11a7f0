import { StringDecoder } from 'node:string_decoder'

/** The lines of a dropped row: its first, and the first of the next row. */
export type Cut = [from: number, to: number]

/** How a file's bytes become a string and the same bytes again. Only line ends and spaces have to be understood. */
interface Units {
  encoding: 'latin1' | 'utf16le'
  mark: string
  lineFeed: string
  carriageReturn: string
  blank: RegExp
}

const UNITS: Record<string, Units | undefined> = {
  'utf-16le': { encoding: 'utf16le', mark: '\ufeff', lineFeed: '\n', carriageReturn: '\r', blank: /^[ \t\r\n]*$/ },
  'utf-16be': {
    encoding: 'utf16le',
    mark: '\ufffe',
    lineFeed: '\u0a00',
    carriageReturn: '\u0d00',
    blank: /^(?:\u2000|\u0900|\u0d00|\u0a00)*$/,
  },
}
const BYTES: Units = { ...UNITS['utf-16le']!, encoding: 'latin1', mark: '\xef\xbb\xbf' }

/** Whole lines with their ends, which are CRLF, LF or CR, as the readers count them. */
async function* linesOf(bytes: AsyncIterable<Buffer>, units: Units): AsyncIterable<string[]> {
  const { encoding, lineFeed, carriageReturn } = units
  const decoder = new StringDecoder(encoding)
  const afterEnd = new RegExp(`(?<=${lineFeed})|(?<=${carriageReturn})(?!${lineFeed})`)
  let [open, last] = ['', '']
  for await (const piece of bytes) {
    // The last unit waits for the next piece, as it may be the first half of CRLF.
    const text = last + decoder.write(piece)
    const lines = text.split(afterEnd)
    const rest = lines.pop() ?? ''
    if (lines.length > 0) [lines[0], open] = [open + lines[0], '']
    open += rest.slice(0, -1)
    last = rest.slice(-1)
    yield lines
  }
  yield [open + last + decoder.end()]
}

/** The bytes without some rows. A byte order mark stays, and so do the blank lines after a row, which may divide a text. */
export async function* cutLines(bytes: AsyncIterable<Buffer>, encoding: string, cuts: Cut[]): AsyncIterable<Buffer> {
  const units = UNITS[encoding] ?? BYTES
  let [number, cut, blanks] = [0, 0, '']
  for await (const lines of linesOf(bytes, units)) {
    let kept = ''
    for (const line of lines) {
      if (++number === cuts[cut]?.[1]) [kept, blanks, cut] = [kept + blanks, '', cut + 1]
      if (number < (cuts[cut]?.[0] ?? Infinity)) kept += line
      else if (number === 1 && line.startsWith(units.mark)) kept += units.mark
      else blanks = units.blank.test(line) ? blanks + line : ''
    }
    yield Buffer.from(kept, units.encoding)
  }
  yield Buffer.from(blanks, units.encoding)
}
