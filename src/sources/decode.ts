import { isAscii, isUtf8, transcode } from 'node:buffer'
import { InputError, UsageError } from '../core/errors.js'
import { quote } from '../core/quote.js'
import { countOccurrences } from '../core/text.js'

/** Decodes one chunk, or with none what is left at the end. `broken` means that the bytes after `text` are invalid. */
type Decoder = (chunk?: Buffer) => { text: string; broken: boolean }

/** The encoding that the first bytes prove: by a byte order mark, or by the zeros that UTF-16 has in ASCII text. */
export function evidentEncoding(head: Buffer): string | undefined {
  const mark = head.toString('hex', 0, 4)
  if (mark.startsWith('efbbbf')) return 'utf-8'
  if (mark === 'fffe0000') return 'utf-32le'
  if (mark === '0000feff') return 'utf-32be'
  if (mark.startsWith('fffe')) return 'utf-16le'
  if (mark.startsWith('feff')) return 'utf-16be'
  const pairs = Math.min(head.length >> 1, 512)
  const zeros = [0, 0]
  for (let i = 0; i < pairs * 2; i++) if (head[i] === 0) zeros[i & 1]!++
  const [even, odd] = zeros as [number, number]
  if (Math.max(even, odd) < Math.max(2, pairs / 8) || Math.min(even, odd) * 8 > Math.max(even, odd)) return undefined
  return odd > even ? 'utf-16le' : 'utf-16be'
}

/** Bytes as text, less a byte order mark. Bytes that do not fit the encoding are an error, never U+FFFD. */
export async function* decodeText(bytes: AsyncIterable<Buffer>, encoding: string, file: string): AsyncIterable<string> {
  const decode = /^utf-?8(-sig)?$/i.test(encoding) ? utf8Decoder() : await otherDecoder(encoding)
  let line = 1
  let last: string | undefined
  function* deliver({ text, broken }: ReturnType<Decoder>): Iterable<string> {
    if (text !== '') {
      last = last === undefined && text.startsWith('\ufeff') ? text.slice(1) : text
      line += countOccurrences(last, '\n')
      yield last
    }
    if (!broken) return
    const before = last?.slice(last.lastIndexOf('\n') + 1).slice(-40)
    throw new InputError(`This line holds bytes that are not valid ${encoding}.`, {
      location: { file, line },
      evidence: before && `They follow ${quote(before)}.`,
      fix: `If the file has another encoding, name it: { encoding: 'windows-1252' }, 'cp949', 'shift_jis', 'gbk'. Otherwise it is damaged here.`,
    })
  }
  for await (const chunk of bytes) yield* deliver(decode(chunk))
  yield* deliver(decode())
}

function utf8Decoder(): Decoder {
  let held: Buffer = Buffer.alloc(0)
  return (chunk) => {
    if (!chunk) return { text: '', broken: held.length > 0 }
    const bytes = held.length > 0 ? Buffer.concat([held, chunk]) : chunk
    const whole = bytes.subarray(0, endOfLastCharacter(bytes))
    held = bytes.subarray(whole.length)
    if (isAscii(whole)) return { text: whole.toString('latin1'), broken: false }
    // Faster than toString(), and on Korean several times so.
    if (isUtf8(whole)) return { text: transcode(whole, 'utf8', 'utf16le').toString('utf16le'), broken: false }
    // The text encodes back to the same bytes up to the first invalid one.
    const again = Buffer.from(whole.toString())
    const differs = whole.findIndex((byte, i) => byte !== again[i])
    const valid = whole.subarray(0, differs === -1 ? whole.length : differs)
    return { text: valid.toString('utf8', 0, endOfLastCharacter(valid)), broken: true }
  }
}

function endOfLastCharacter(bytes: Buffer): number {
  for (let back = 1; back <= 3 && back <= bytes.length; back++) {
    const byte = bytes[bytes.length - back]!
    if (byte < 0x80) break
    if (byte >= 0xc0) return back < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2) ? bytes.length - back : bytes.length
  }
  return bytes.length
}

// Not TextDecoder: Node's reads the Korean characters that cp949 adds to EUC-KR as other text, without an error.
async function otherDecoder(encoding: string): Promise<Decoder> {
  const { default: iconv } = await import('iconv-lite')
  if (!iconv.encodingExists(encoding) || /^(hex|base64)$/i.test(encoding)) {
    throw new UsageError(`The encoding ${quote(encoding)} is unknown. Examples: utf-8, utf-16le, windows-1252, cp949.`)
  }
  const decoder = iconv.getDecoder(encoding)
  const width = /^(utf-?16|ucs-?2)/i.test(encoding) ? 2 : /^(utf-?32|ucs-?4)/i.test(encoding) ? 4 : 1
  let length = 0
  return (chunk) => {
    length += chunk?.length ?? 0
    const text = (chunk ? decoder.write(chunk) : decoder.end()) ?? ''
    // iconv marks invalid bytes with U+FFFD, which only the Unicode encodings can hold as text.
    const invalid = width === 1 ? text.indexOf('\ufffd') : -1
    return invalid === -1
      ? { text, broken: !chunk && length % width !== 0 }
      : { text: text.slice(0, invalid), broken: true }
  }
}
