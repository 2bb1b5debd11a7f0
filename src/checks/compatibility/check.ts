import { isDeepStrictEqual } from 'node:util'
import type { RunContext } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import { figure, plural } from '../../core/numbers.js'
import { is } from '../../core/options.js'
import { Places } from '../../core/places.js'
import { errorsFirst, finding, MAX_CASES, type Found } from '../../core/report.js'
import type { Text } from '../../data/text.js'
import { asCorpora, loadRequested, namedCorpora, otherTokenizer, type Corpora } from '../../tokenizers/arguments.js'
import { encodeGroup, groupDocuments, requestOf } from '../../tokenizers/encode.js'
import { mergesOf, type Definition } from '../../tokenizers/files/tokenizer-json.js'
import { asTokenizer, partsOf } from '../../tokenizers/tokenizer.js'
import type { Check } from '../check.js'
import {
  addedSpecialTokens,
  differenceOf,
  differences,
  shortest,
  showDifference,
  shrink,
  type Difference,
  type Pair,
} from './differences.js'
import { compareInTransformers } from './in-transformers.js'
import { probesFor } from './probes.js'
import { changedDecoding } from './settings.js'
import { compareStopTokens } from './stop-tokens.js'
import { compareChatTemplates } from './templates.js'
import { compareSpecialTokens, compareVocabularies } from './vocabulary.js'

export interface CompatibilityOptions {
  /** Text to compare the ids on, besides the built-in probes. */
  on?: Text | Corpora
}

export const toBeCompatibleWith: Check<[previous: unknown], CompatibilityOptions> = {
  name: 'toBeCompatibleWith',
  subject: 'tokenizer',
  parameters: { previous: is.checkedLater },
  options: { on: is.checkedLater },
  async plan({ name, subject, options: { on }, context }, given) {
    const current = asTokenizer(name, subject)
    const corpora = on === undefined ? [] : namedCorpora(name, asCorpora(on)).map(({ text }) => text)
    const previous = await loadRequested(otherTokenizer(name, 'previous', given))
    const pair = { current, previous }
    const { signal, notes } = context
    context.progress.stage = 'built-in probes'
    const probes = probesFor(current, previous)
    const kinds = await differences(pair, probes, { signal })
    const probesOf = (kind: Difference): string[] =>
      probes.filter((_, i) => kinds[i] === kind).sort((a, b) => a.length - b.length)
    const [split, renumbered] = [probesOf('split'), probesOf('renumbered')]
    context.progress.stage = undefined
    const documents = await compareDocuments(pair, corpora, context)

    const cases = [
      ...(await addedSpecialTokens(pair, notes)),
      ...(await shortest(pair, split, 'split', signal)),
      ...(await changedDecoding(pair)),
    ].slice(0, documents.first.length > 0 ? 2 : MAX_CASES)
    for (const { value, location } of documents.first.slice(0, MAX_CASES - cases.length)) {
      cases.push(
        await showDifference(
          pair,
          await shrink(pair, value, 'split', signal),
          'the shortest part that shows it',
          location,
        ),
      )
    }
    const differing = {
      probes: kinds.filter(Boolean).length,
      documents: documents.split + documents.renumbered + documents.appended,
    }
    const parts = differingParts(pair)
    if (cases.length + differing.probes + differing.documents === 0 && parts.length > 0)
      notes.add(`The files differ in ${parts.join(' and ')}, but no text that was tried shows it.`)

    const where = [
      split.length > 0 && plural(split.length, 'probe'),
      documents.split > 0 && plural(documents.split, 'document'),
    ].filter(Boolean)
    const encodingChanged = finding('encoding-changed', {
      count: Math.max(cases.length, split.length + documents.split),
      summary: where.length > 0 ? `other tokens for ${where.join(' and ')}` : 'the two treat the same text differently',
      cases,
      places: documents.places.stretches,
      cause:
        parts.length > 0
          ? `The files differ in ${parts.join(' and ')}.`
          : 'The two are set up, or normalise, split or merge text, differently.',
      fix:
        parts.length > 0
          ? 'Restore that from the previous release, or release this as a new tokenizer.'
          : 'Use the settings and the implementation that training used.',
    })
    const shown = {
      renumbered: await shortest(pair, renumbered.slice(0, 1), 'renumbered', signal),
      appendedInDocuments: documents.appended,
    }
    const inTransformers = await compareInTransformers(pair, probes, kinds, context)
    const findings: Found[] = [
      ...compareVocabularies(pair, shown, notes),
      ...compareSpecialTokens(pair, notes),
      ...(cases.length > 0 ? [encodingChanged] : []),
      ...inTransformers,
      ...(await compareStopTokens(pair, notes)),
      ...(await compareChatTemplates(pair, notes)),
    ]

    const onText = corpora.length > 0
    return {
      checked: probes.length + documents.all,
      read: `${plural(probes.length, 'built-in probe')}${onText ? ` and ${plural(documents.all, 'document')} from ${corpora.map(({ description }) => description).join(' and ')}` : ''}`,
      expected: `${current.name} gives the ids of ${previous.name}`,
      measured: `other ids for ${plural(differing.probes, 'probe')}${onText ? ` and ${figure(differing.documents)} of ${plural(documents.all, 'document')}` : ''}${inTransformers.length > 0 ? ' by their files, and more as transformers builds them' : ''}`,
      metrics: {
        probes: probes.length,
        documents: documents.all,
        differingProbes: differing.probes,
        differingDocuments: differing.documents,
      },
      findings: errorsFirst(findings),
    }
  },
}

async function compareDocuments(
  pair: Pair,
  corpora: Feed<string>[],
  context: RunContext,
): Promise<Record<Difference | 'all', number> & { first: Entry<string>[]; places: Places }> {
  const found = { all: 0, split: 0, renumbered: 0, appended: 0, first: [] as Entry<string>[], places: new Places() }
  const request = requestOf(context)
  for (const feed of corpora) {
    for await (const documents of groupDocuments(readForCheck(feed, 'document', context))) {
      const [{ ids }, before] = await Promise.all([
        encodeGroup(pair.current, documents, request),
        encodeGroup(pair.previous, documents, request),
      ])
      documents.forEach((document, i) => {
        const kind = differenceOf(pair, ids[i]!, before.ids[i]!)
        found.all++
        if (kind) found[kind]++
        if (kind === 'split') found.places.add(document.location)
        if (kind === 'split' && found.first.length < MAX_CASES) found.first.push(document)
      })
    }
  }
  return found
}

const PARTS: Record<string, (definition: Definition) => unknown> = {
  'the normalizer': ({ normalizer }) => normalizer ?? null,
  'the pre-tokenizer': ({ pre_tokenizer }) => pre_tokenizer ?? null,
  'the merges': mergesOf,
  'the scores': ({ model: { vocab } }) => (Array.isArray(vocab) ? vocab : null),
  'the post-processor': ({ post_processor }) => post_processor ?? null,
  'the decoder': ({ decoder }) => decoder ?? null,
}

/** Where to look. Only behaviour decides the verdict: two patterns can differ and act alike. */
function differingParts({ current, previous }: Pair): string[] {
  const [now, before] = [current, previous].map((tokenizer) => partsOf(tokenizer).files?.file.definition)
  return now && before
    ? Object.keys(PARTS).filter((part) => !isDeepStrictEqual(PARTS[part]!(now), PARTS[part]!(before)))
    : []
}
