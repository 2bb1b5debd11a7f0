import type { RunContext } from '../../core/context.js'
import { UsageError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { is } from '../../core/options.js'
import { errorsFirst, type Found, type Summary } from '../../core/report.js'
import { conversationsOf } from '../../data/conversations/index.js'
import { rowsOf } from '../../data/rows.js'
import type { Text } from '../../data/text.js'
import { asCorpora, loadRequested, namedCorpora, otherTokenizer, type Corpora } from '../../tokenizers/arguments.js'
import { asTokenizer } from '../../tokenizers/tokenizer.js'
import type { Check } from '../check.js'
import { addedSpecialTokens, shortest, type Pair } from './differences.js'
import { compareInTransformers } from './in-transformers.js'
import { differingParts } from './parts.js'
import { compareServed } from './served/index.js'
import { changedDecoding } from './settings.js'
import { compareStopTokens } from './stop-tokens.js'
import { compareChatTemplates } from './templates.js'
import { casesOf, compareText, encodingChanged } from './text.js'
import { compareSpecialTokens, compareVocabularies } from './vocabulary.js'

export interface CompatibilityOptions {
  /** Text to compare the ids on, besides the built-in probes. */
  on?: Text | Corpora
  /** The subject is an export of the other tokenizer, and is judged as a server runs it. */
  served?: boolean
  /** With `served`: conversations to compare the prompts on, besides the built-in ones. */
  conversations?: Iterable<object> | AsyncIterable<object>
}

export const toBeCompatibleWith: Check<[previous: unknown], CompatibilityOptions> = {
  name: 'toBeCompatibleWith',
  subject: 'tokenizer',
  parameters: { previous: is.checkedLater },
  options: { on: is.checkedLater, served: is.boolean, conversations: is.checkedLater },
  async plan({ name, subject, options: { on, served, conversations }, context }, given) {
    const current = asTokenizer(name, subject)
    const corpora = on === undefined ? [] : namedCorpora(name, asCorpora(on)).map(({ text }) => text)
    if (conversations && !served) throw new UsageError(`${name}: conversations needs served: true.`)
    const chats = conversations && conversationsOf(rowsOf(name, conversations))
    const pair = { current, previous: await loadRequested(otherTokenizer(name, 'previous', given)) }
    return served ? compareServed(pair, corpora, chats, context) : compareReleases(pair, corpora, context)
  },
}

async function compareReleases(pair: Pair, corpora: Feed<string>[], context: RunContext): Promise<Summary> {
  const { signal, notes } = context
  const text = await compareText(pair, corpora, context)
  const { split, renumbered, appended } = text.of
  const cases = await casesOf(pair, text, 'split', signal, [
    await addedSpecialTokens(pair, notes),
    await changedDecoding(pair),
  ])
  const parts = differingParts(pair)
  if (cases.length === 0 && text.isAlike && parts.length > 0)
    notes.add(`The files differ in ${parts.join(' and ')}, but no text that was tried shows it.`)

  const advice = {
    cause:
      parts.length > 0
        ? `The files differ in ${parts.join(' and ')}.`
        : 'The two are set up, or normalise, split or merge text, differently.',
    fix:
      parts.length > 0
        ? 'Restore that from the previous release, or release this as a new tokenizer.'
        : 'Use the settings and the implementation that training used.',
  }
  const shortestRenumbered = renumbered.probes.toSorted((a, b) => a.length - b.length).slice(0, 1)
  const shown = {
    renumbered: await shortest(pair, shortestRenumbered, 'renumbered', signal),
    appendedInDocuments: appended.documents,
  }
  const inTransformers = await compareInTransformers(pair, text.probes, text.kinds, context)
  const findings: Found[] = [
    ...compareVocabularies(pair, shown, notes),
    ...compareSpecialTokens(pair, notes),
    ...(cases.length > 0 ? [encodingChanged(split, cases, advice)] : []),
    ...inTransformers,
    ...(await compareStopTokens(pair, notes)),
    ...(await compareChatTemplates(pair, notes)),
  ]
  return {
    checked: text.checked,
    read: text.read,
    expected: `${pair.current.name} gives the ids of ${pair.previous.name}`,
    measured: `${text.measured}${inTransformers.length > 0 ? ' by their files, and more as transformers builds them' : ''}`,
    metrics: text.metrics,
    findings: errorsFirst(findings),
  }
}
