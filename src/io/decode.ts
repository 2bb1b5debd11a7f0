import { normalizeEncoding, TextDecoder as StandardDecoder } from '@exodus/bytes/encoding.js'
import { InputError, UsageError } from '../core/errors.js'
import { quote } from '../core/quote.js'
import { countOccurrences } from '../core/text.js'

/** Python's names, where the Encoding Standard lacks them or means something else by them. */
const PYTHON_NAMES: Record<string, string> = {
  ascii: 'utf-8',
  'utf-8-sig': 'utf-8',
  'utf-16-le': 'utf-16le',
  'utf-16-be': 'utf-16be',
  'latin-1': 'latin1',
  cp932: 'shift_jis',
  cp936: 'gbk',
  cp949: 'euc-kr',
  cp950: 'big5',
}

/** Decodes the next bytes, or with none what is left at the end. Gives undefined for bytes that are not valid. */
type Decode = (bytes?: Buffer) => string | undefined

/** As the Encoding Standard calls it, or null. */
export function standardName(encoding: string): string | null {
  const name = encoding.toLowerCase().replaceAll('_', '-')
  return normalizeEncoding(PYTHON_NAMES[name] ?? name)
}

function decoderFor(encoding: string): Decode {
  const standard = standardName(encoding)
  if (!standard || standard === 'replacement')
    throw new UsageError(`The encoding ${quote(encoding)} is unknown. Examples: utf-8, utf-16le, windows-1252, cp949.`)
  // Node's own is faster on UTF-8, but misreads windows-1252 and cp949 without an error.
  const decoder = new (standard === 'utf-8' ? TextDecoder : StandardDecoder)(standard, { fatal: true })
  const mayHaveGaps = /125\d$/.test(encoding)
  return (bytes) => {
    try {
      const text = decoder.decode(bytes, { stream: bytes !== undefined })
      // The standard gives control characters for the bytes that a Windows code page leaves unassigned.
      return mayHaveGaps && /[\x80-\x9f]/.test(text) ? undefined : text
    } catch {
      return undefined
    }
  }
}

/** Bytes as text, less a byte order mark. Bytes that do not fit the encoding are an error, never U+FFFD. */
export async function* decodeText(
  bytes: AsyncIterable<Buffer>,
  readAgain: () => AsyncIterable<Buffer>,
  encoding: string,
  file: string,
  line = 1,
): AsyncIterable<string> {
  const decode = decoderFor(encoding)
  let [valid, last] = [0, '']
  let isBroken = false
  for await (const chunk of bytes) {
    let text = decode(chunk)
    isBroken = text === undefined
    text ??= await textUpToFault(readAgain(), valid, decoderFor(encoding))
    valid += chunk.length
    line += countOccurrences(text, '\n')
    if (text !== '') yield (last = text)
    if (isBroken) break
  }
  if (!isBroken && decode() !== undefined) return
  const before = last.slice(last.lastIndexOf('\n') + 1).slice(-40)
  throw new InputError(`This line holds bytes that are not valid ${encoding}.`, {
    location: { file, line },
    evidence: before && `They follow ${quote(before)}.`,
    fix: `If the file has another encoding, name it: { encoding: 'windows-1252' }, 'cp949', 'shift_jis', 'gbk', 'utf-16le'. Otherwise it is damaged here.`,
    options: ['encoding'],
  })
}

/** A decoder does not say where it failed. So a new one gets the `valid` bytes again, and the rest one at a time. */
async function textUpToFault(bytes: AsyncIterable<Buffer>, valid: number, decode: Decode): Promise<string> {
  let text = ''
  for await (const chunk of bytes) {
    decode(chunk.subarray(0, valid))
    for (let at = valid; at < chunk.length; at++) {
      const more = decode(chunk.subarray(at, at + 1))
      if (more === undefined) return text
      text += more
    }
    valid = Math.max(0, valid - chunk.length)
  }
  return text
}
