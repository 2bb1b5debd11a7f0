import { examplesBehind } from '../../batches/collate.js'
import type { PaddingIds } from '../../batches/padding.js'
import { holdsPairs } from '../../batches/pairs.js'
import { createContext, type RunContext } from '../../core/context.js'
import type { Feed } from '../../core/feed.js'
import { formatLocation } from '../../core/location.js'
import { figure, plural } from '../../core/numbers.js'
import { createReport, Tally, type CheckReport } from '../../core/report.js'
import { isPairExample } from '../../prompts/example.js'
import { Pieces } from '../../tokenizers/pieces.js'
import { firstMismatch } from '../../tokenizers/show.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { readItems, refuseNothing, type Item, type Sequence } from './sequences.js'
import { showMask } from './show.js'

/** One document, without padding. `offset` is where it starts in its row. */
type Bare = Pick<Sequence, 'location' | 'ids' | 'trained' | 'stray' | 'mayEndInPadding'> & { offset: number }

export async function checkExamplesMatch(
  subject: Feed<unknown>,
  reference: Feed<unknown>,
  known: PaddingIds & { tokenizer: LoadedTokenizer | undefined },
  context: RunContext,
): Promise<CheckReport> {
  const pieces = known.tokenizer && new Pieces(known.tokenizer)
  const sides = [
    readItems(subject, known, context),
    readItems(reference, known, { ...context, progress: createContext().progress }),
  ].map((items) => items[Symbol.asyncIterator]())
  const different = new Tally()
  let [compared, tokens, extra] = [0, 0, 0]
  try {
    const firsts = [await sides[0]!.next(), await sides[1]!.next()].map(({ value }) => value as Item)
    const paired =
      firsts.every(({ batch }) => batch && holdsPairs(batch)) ||
      firsts.some(
        ({ rows, batch }) =>
          rows[0]?.sequences.length === 2 || (batch && examplesBehind(batch.raw)?.some(isPairExample)),
      )
    const [ours, theirs] = sides.map((rest, i) => documentsOf(firsts[i]!, rest, paired)) as [
      AsyncGenerator<Bare>,
      AsyncGenerator<Bare>,
    ]
    for (;;) {
      const [got, wanted] = [
        (await ours.next()).value as Bare | undefined,
        (await theirs.next()).value as Bare | undefined,
      ]
      if (!got && !wanted) break
      compared++
      if (!got || !wanted) {
        const { location } = (got ?? wanted)!
        if (extra++ === 0)
          different.add(() => ({ location, note: `the ${got ? 'reference' : 'subject'} ends before this one` }))
        else different.count++
        continue
      }
      dropPadding(got, wanted)
      dropPadding(wanted, got)
      tokens += wanted.ids.length
      if (!got.trained || !wanted.trained)
        context.notes.add('One side has neither labels nor a loss mask, so only ids were compared.')
      const inIds = firstMismatch(got.ids, wanted.ids)
      // Nothing predicts the first token, so its mask makes no difference.
      const inMask = got.trained && wanted.trained?.findIndex((counts, i) => i > 0 && counts !== got.trained![i])
      const position = inIds ?? (inMask === -1 ? undefined : inMask)
      if (position === undefined) {
        const odd = [got, wanted].find(({ stray }) => stray !== undefined)
        if (odd)
          different.add(() => ({
            location: { ...odd.location, position: odd.stray },
            note: 'a label on padding, or one that is not its token',
          }))
        continue
      }
      await pieces?.learn([...got.ids, ...wanted.ids])
      different.add(() => ({
        location: { ...got.location, position: got.offset + position },
        note: `${inIds === undefined ? 'another mask' : 'other ids'} than ${formatLocation(wanted.location)} of the reference`,
        evidence: { 'here, ⟦trained⟧': showMask(got, position, pieces), reference: showMask(wanted, position, pieces) },
      }))
    }
  } finally {
    for (const side of sides) await side.return?.()
  }
  refuseNothing(tokens + extra, subject, context)

  return createReport({
    check: 'toMatchExamples',
    checked: compared,
    read: `${plural(compared, 'sequence')} from ${subject.description}, against ${reference.description}`,
    expected: 'the ids and masks of the reference, in its order, less padding',
    measured: `${figure(different.count)} of ${plural(compared, 'sequence')} differ${extra > 0 ? `, ${figure(extra)} of them by being on one side only` : ''}`,
    metrics: { sequences: compared, differing: different.count, unmatched: extra },
    findings: different.findings('example-mismatch', {
      summary: `${plural(different.count, 'sequence')} unlike the reference`,
      cause: 'The two use another template, special tokens, mask or length limit; or one shuffles or drops rows.',
      fix: 'Turn shuffling off, take the same rows of both, and mend the side that is wrong at the first difference.',
    }),
  })
}

/** A last token that may be EOS or padding is padding if the other side ends before it. */
function dropPadding(own: Bare, other: Bare): void {
  if (!own.mayEndInPadding || own.ids.length !== other.ids.length + 1) return
  own.ids.pop()
  own.trained?.pop()
}

async function* documentsOf(first: Item, rest: AsyncIterator<Item>, paired: boolean): AsyncGenerator<Bare> {
  for (let item: Item | undefined = first; item; item = (await rest.next()).value as Item | undefined) {
    const sequences = item.rows.flatMap((row) => row.sequences)
    // A batch of pairs has all chosen rows first.
    const half = sequences.length / 2
    const ordered =
      paired && item.batch && Number.isInteger(half)
        ? sequences.map((_, i) => sequences[(i >> 1) + (i & 1) * half]!)
        : sequences
    for (const { location, ids, trained, start, end, documents, hidden, stray, mayEndInPadding } of ordered) {
      const bounds = [start, ...documents, end]
      for (const [i, to] of bounds.slice(1).entries()) {
        const from = bounds[i]!
        if (to <= from) continue
        const until = hidden?.has(to) ? to + 1 : to
        const own = ids.slice(from, until)
        own[0] = hidden?.get(from) ?? own[0]!
        yield {
          location,
          stray: i === 0 ? stray : undefined,
          mayEndInPadding: mayEndInPadding && to === end,
          offset: from,
          ids: own,
          trained: trained?.slice(from, until),
        }
      }
    }
  }
}
