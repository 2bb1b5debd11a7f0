import { plural } from '../../core/numbers.js'
import { listSome } from '../../core/quote.js'
import type { Finding } from '../../core/report.js'
import type { Vocabulary } from '../../tokenizers/engines/engine.js'
import type { Definition } from '../../tokenizers/files/tokenizer-json.js'
import { BYTE_CHARACTERS, isByteLevel } from '../../tokenizers/spelling.js'
import { findingIf } from '../common/findings.js'

const hex = (byte: number): string => `0x${byte.toString(16).toUpperCase().padStart(2, '0')}`

/** UTF-8 never has these. */
const isImpossible = (byte: number): boolean => byte === 0xc0 || byte === 0xc1 || byte > 0xf4

/** Control characters other than tab and line ends, and the first bytes of planes with no assigned character. */
const isHarmless = (byte: number): boolean =>
  (byte < 0x20 && ![0x09, 0x0a, 0x0d].includes(byte)) || [0x7f, 0xf1, 0xf2, 0xf4].includes(byte)

/** For a vocabulary that promises to cover any text through its bytes, those that it lacks. */
export function uncoveredBytes(definition: Definition, { ids }: Vocabulary): Finding[] {
  const byteLevel = isByteLevel(definition)
  if (!byteLevel && !definition.model.byte_fallback) return []
  const covers = (byte: number): boolean =>
    byteLevel
      ? ids.has(BYTE_CHARACTERS[byte]!)
      : ids.has(`<${hex(byte)}>`) || (byte < 0x80 && ids.has(byte === 0x20 ? '▁' : String.fromCharCode(byte)))
  const lacking = BYTE_CHARACTERS.map((_, byte) => byte).filter((byte) => !isImpossible(byte) && !covers(byte))
  const harmful = lacking.filter((byte) => !isHarmless(byte))
  const { unk_token: token, unk_id: id } = definition.model
  const fate = token || typeof id === 'number' ? 'becomes the unknown token' : 'is dropped or garbled, without an error'
  return findingIf(lacking.length > 0, 'byte-not-covered', {
    severity: harmful.length > 0 ? 'error' : 'warning',
    count: lacking.length,
    summary: `no token for ${plural(lacking.length, 'byte')}: ${listSome([...harmful, ...lacking.filter(isHarmless)].map(hex))}`,
    cause: `A character with such a byte ${fate}. ${harmful.length > 0 ? `Ordinary text can hold ${listSome(harmful.map(hex), 4)}.` : 'These are only in control characters and unassigned planes.'}`,
    fix: byteLevel
      ? 'Train with initial_alphabet=ByteLevel.alphabet().'
      : 'Add the missing <0x..> tokens to the vocabulary.',
  })
}
