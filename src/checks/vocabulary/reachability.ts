import { plural } from '../../core/numbers.js'
import { listSome, quote } from '../../core/quote.js'
import type { Found } from '../../core/report.js'
import { Tally } from '../../core/tally.js'
import { encodeTexts } from '../../tokenizers/encode.js'
import { showTokens } from '../../tokenizers/show.js'
import type { Spelling } from '../../tokenizers/spelling.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'

export interface SpelledToken extends Spelling {
  id: number
  token: string
}

interface Unreachable {
  ids: number[]
  findings: Found[]
}

/** `<unused7>` and `[MASK]` are placeholders, which are not meant to come from text. */
export const LOOKS_SPECIAL = /^(?=.*\p{L})[[<].+[\]>]$/su
const NEIGHBOURS = 4
const LISTED = 24

/**
 * The tokens that their own text never encodes to. Where a token can only continue a word, as `##ing`, or the start of
 * a text gets a space, its text is also tried beside a few rare letters.
 */
export async function findUnreachable(
  tokenizer: LoadedTokenizer,
  tokens: SpelledToken[],
  signal: AbortSignal | undefined,
): Promise<Unreachable> {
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

  const ids = missed.map(({ id }) => id)
  const tally = new Tally()
  for (const { id, token, text, got } of missed) {
    tally.add({ note: `id ${id}` }, () => ({
      evidence: { token: quote(token), text: quote(text!), becomes: showTokens(tokenizer, got, 0) },
    }))
  }
  const findings = tally.findings('unreachable-token', {
    summary: `${plural(ids.length, 'token')} whose own text encodes to something else`,
    ...(ids.length > tally.cases.length && { evidence: { ids: listSome(ids.map(String), LISTED) } }),
    cause:
      'A normalizer, the split pattern, an added token or another merge always gets there first. Their embeddings stay untrained.',
    fix: 'Train the vocabulary with the normalizer, pattern and added tokens that it ships with, or keep these ids from being sampled.',
  })
  return { ids, findings }
}
