import type { Entry } from '../../core/entry.js'
import { hideFragments } from '../../core/private/hide.js'
import { quote } from '../../core/quote.js'
import { Tally, type Describe, type Tallied } from '../../core/tally.js'
import { characterAt, countOccurrences, firstDifference, isSpace, leadingSpace, strip } from '../../core/text.js'

/** Why a document did not come back as it went in, judged at its first difference. */
export type ChangeCause =
  | 'whitespace at the ends'
  | 'unknown token'
  | 'Unicode normalisation'
  | 'case'
  | 'whitespace'
  | 'special-token text'
  | 'lone surrogate'
  | 'dropped or replaced character'

export interface Change {
  cause: ChangeCause
  describe: Describe
}

export type PartialChanges = [cause: ChangeCause, tally: Tallied][]

/** Documents that came back changed, by cause. */
export class Changes {
  readonly byCause = new Map<ChangeCause, Tally>()
  count = 0

  constructor(private readonly tokens: { unknown: string | undefined; special: readonly string[] }) {}

  add({ value: text, location }: Entry<string>, decoded: string, unknownTokens: number): Change {
    const onlyEnds = strip(text) === strip(decoded)
    const [at, decodedAt] = onlyEnds
      ? firstDifference(text, decoded)
      : firstDifference(text, decoded, leadingSpace(text), leadingSpace(decoded))
    const cause = onlyEnds ? 'whitespace at the ends' : this.causeOf(text, at, decoded, decodedAt, unknownTokens)
    this.count++
    const marks = cause === 'Unicode normalisation'
    const describe: Describe = () => ({
      character: characterAt(text, at),
      note: cause,
      evidence: hideFragments(
        { text: quote(text, { around: at, marks }), decoded: quote(decoded, { around: decodedAt, marks }) },
        text,
      ),
    })
    this.tallyOf(cause).add(location, describe)
    return { cause, describe }
  }

  merge(later: PartialChanges): void {
    for (const [cause, tally] of later) {
      this.tallyOf(cause).merge(tally)
      this.count += tally.count
    }
  }

  private tallyOf(cause: ChangeCause): Tally {
    const tally = this.byCause.get(cause) ?? new Tally()
    this.byCause.set(cause, tally)
    return tally
  }

  private causeOf(text: string, at: number, decoded: string, decodedAt: number, unknownTokens: number): ChangeCause {
    const [went, came] = [text.slice(at, at + 16), decoded.slice(decodedAt, decodedAt + 16)]
    const [wentFirst = '', cameFirst = ''] = [Array.from(went)[0], Array.from(came)[0]]
    const { unknown, special } = this.tokens
    const lostToUnknown = unknownTokens > (unknown ? countOccurrences(text, unknown) : 0)
    const touchesSpecial = (token: string): boolean =>
      text.slice(Math.max(0, at - token.length - 1), at + token.length + 1).includes(token)

    if (/^\p{Cs}$/u.test(wentFirst)) return 'lone surrogate'
    if (lostToUnknown && unknown && came.trimStart().startsWith(unknown.slice(0, 15))) return 'unknown token'
    if (special.some(touchesSpecial)) return 'special-token text'
    if (wentFirst.toLowerCase() === cameFirst.toLowerCase()) return 'case'
    if (wentFirst !== '' && (/^\p{M}/u.test(went) || /^\p{M}/u.test(came) || baseOf(wentFirst) === baseOf(cameFirst)))
      return 'Unicode normalisation'
    if (isSpace(went.charCodeAt(0)) || (isSpace(came.charCodeAt(0)) && baseOf(strip(came)) === baseOf(went)))
      return 'whitespace'
    return lostToUnknown ? 'unknown token' : 'dropped or replaced character'
  }
}

/** The first letter, without what normalisation or case folding would change. */
function baseOf(text: string): number | undefined {
  return text.normalize('NFKD').toLowerCase().codePointAt(0)
}
