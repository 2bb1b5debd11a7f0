import { quote } from '../../core/quote.js'
import { encodeTexts } from '../../tokenizers/encode.js'
import type { Spelling } from '../../tokenizers/spelling.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { Tally } from '../../core/report.js'
import { showTokens } from '../../tokenizers/show.js'

export interface SpelledToken extends Spelling {
  id: number
  token: string
}

/** `<unused7>` and `[MASK]` are placeholders, which are not meant to come from text. */
const LOOKS_SPECIAL = /^(?=.*\p{L})[[<].+[\]>]$/su
const NEIGHBOURS = 4

/**
 * The tokens that their own text never encodes to. Where a token can only continue a word, as `##ing`, or the start of
 * a text gets a space, its text is also tried beside a few rare letters.
 */
export async function findUnreachable(
  tokenizer: LoadedTokenizer,
  tokens: SpelledToken[],
  signal: AbortSignal | undefined,
): Promise<Tally> {
  const whole = tokens.filter(({ text, bytes }) => text !== undefined && bytes.length > 1 && !LOOKS_SPECIAL.test(text))
  const alone = await encodeTexts(
    tokenizer,
    whole.map(({ text }) => text!),
    { signal },
  )
  const reaches = (ids: ArrayLike<number>, id: number): boolean => Array.from(ids).includes(id)
  let missed = whole.map((token, i) => ({ ...token, got: alone[i]! })).filter(({ id, got }) => !reaches(got, id))

  const letters = tokens
    .filter(({ token }) => /^[\p{Ll}\p{Lo}]$/u.test(token) && !/\p{Ideographic}/u.test(token))
    .map(({ token }) => token)
  const spread = Array.from({ length: Math.min(NEIGHBOURS, letters.length) }, (_, i) =>
    letters.at(-1 - Math.floor((i * letters.length) / NEIGHBOURS))!,
  )
  const contexts = ['«', 'q', ...spread].flatMap((letter) => [
    (text: string) => letter + text,
    (text: string) => letter + text + letter,
    (text: string) => text + letter,
  ])
  for (const surround of contexts) {
    const ids = await encodeTexts(
      tokenizer,
      missed.map(({ text }) => surround(text!)),
      { signal },
    )
    missed = missed.filter(({ id }, i) => !reaches(ids[i]!, id))
  }

  const unreachable = new Tally()
  for (const { id, token, text, got } of missed) {
    unreachable.add(() => ({
      location: {},
      note: `id ${id}`,
      evidence: { token: quote(token), text: quote(text!), becomes: showTokens(tokenizer, got, 0) },
    }))
  }
  return unreachable
}
