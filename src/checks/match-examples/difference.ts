import type { RowFault } from '../../core/faults.js'
import { formatLocation, type Location } from '../../core/location.js'
import type { Describe } from '../../core/tally.js'
import { Pieces } from '../../tokenizers/pieces.js'
import { firstMismatch } from '../../tokenizers/show.js'
import { hasId, partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { showMask } from '../common/show-mask.js'
import { differingPositions } from './differing.js'
import type { UnpaddedDocument } from './examples.js'

export interface Difference {
  fault: RowFault
  location: Location
  describe: Describe
  /** The positions that differ, and in which side of a pair. */
  wrong?: () => number[]
  side?: string
}

const SAME_TEXT: RowFault = {
  code: 'example-mismatch',
  what: 'with the same text as the reference, in other tokens',
  cause:
    'One side encodes the text in pieces, splits its special tokens, or loads the tokenizer by another class or version.',
  fix: 'Encode the whole text at once, with the tokenizer that will serve the model. The template is not at fault.',
}

/** Finds where two documents differ, and shows it. */
export class Differences {
  private readonly pieces: Pieces | undefined

  /** `unlike` is the fault of a difference that has no more particular one. */
  constructor(
    private readonly unlike: RowFault,
    private readonly tokenizer: LoadedTokenizer | undefined,
  ) {
    this.pieces = tokenizer && new Pieces(tokenizer)
  }

  async between(own: UnpaddedDocument, theirs: UnpaddedDocument): Promise<Difference | undefined> {
    const [got, wanted] = [withoutPadding(own, theirs), withoutPadding(theirs, own)]
    const inIds = firstMismatch(got.ids, wanted.ids)
    // Nothing predicts the first token, so its mask makes no difference.
    const inMask = got.trained && wanted.trained?.findIndex((counts, i) => i > 0 && counts !== got.trained![i])
    const position = inIds ?? (inMask === -1 ? undefined : inMask)
    if (position === undefined) return undefined
    const isSameText = inIds !== undefined && (await this.haveOneText(got, wanted))
    const how = isSameText ? 'same text, other tokens' : inIds === undefined ? 'another mask' : 'other ids'
    const [here, there] = [await showMask(got, position, this.pieces), await showMask(wanted, position, this.pieces)]
    return {
      fault: isSameText ? SAME_TEXT : this.unlike,
      location: got.location,
      side: got.side,
      wrong: () => differingPositions(got, wanted).map((at) => got.offset + at),
      describe: () => ({
        position: got.offset + position,
        note: `${how} than ${formatLocation(wanted.location)} of the reference`,
        evidence: { 'here, ⟦trained⟧': here(), reference: there() },
      }),
    }
  }

  /** A loss that the ids and the mask of these documents do not show. */
  strayIn(documents: UnpaddedDocument[]): Difference | undefined {
    const odd = documents.find(({ stray }) => stray !== undefined)
    const note = 'a label on padding, or one that is not its token'
    return odd && { fault: this.unlike, location: odd.location, describe: () => ({ position: odd.stray, note }) }
  }

  /** For a document that has nothing to be set against. Its start is often the same as every other's. */
  async alone(document: UnpaddedDocument, note: string): Promise<Describe> {
    const { ids, trained, offset } = document
    const position = Math.max(0, trained?.indexOf(true, 1) ?? 0)
    const shown = await showMask(document, position > 1 ? position : ids.length >> 1, this.pieces)
    return () => ({ position: offset || undefined, note, evidence: { '⟦trained⟧': shown() } })
  }

  /** Its text, and that without a last token which may be padding. None without a tokenizer that has its ids. */
  async textsOf({ ids, mayEndInPadding }: UnpaddedDocument): Promise<string[]> {
    const { tokenizer } = this
    if (!tokenizer || !ids.every((id) => hasId(partsOf(tokenizer), id))) return []
    return Promise.all([ids, ...(mayEndInPadding ? [ids.slice(0, -1)] : [])].map((each) => tokenizer.decode(each)))
  }

  private async haveOneText(one: UnpaddedDocument, other: UnpaddedDocument): Promise<boolean> {
    const [own, theirs] = await Promise.all([this.textsOf(one), this.textsOf(other)])
    return own.some((text) => theirs.includes(text))
  }
}

/** A last token that may be EOS or padding is padding if the other side ends before it. */
function withoutPadding(own: UnpaddedDocument, other: UnpaddedDocument): UnpaddedDocument {
  if (!own.mayEndInPadding || own.ids.length !== other.ids.length + 1) return own
  return { ...own, ids: own.ids.slice(0, -1), trained: own.trained?.slice(0, -1) }
}
