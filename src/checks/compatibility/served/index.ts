// An export against the tokenizer that was trained. In a `Pair` the export is `current`.
import type { RunContext } from '../../../core/context.js'
import type { Feed } from '../../../core/feed.js'
import { figure, plural } from '../../../core/numbers.js'
import { errorsFirst, type Summary } from '../../../core/report.js'
import type { Conversation } from '../../../data/messages.js'
import type { Pair } from '../differences.js'
import { compareInTransformers } from '../in-transformers.js'
import { compareText } from '../text.js'
import { comparePrompts } from './prompts.js'
import { judgeFor } from './runtime.js'
import { compareStops } from './stops.js'
import { textFindings } from './text-findings.js'
import { uncontrolledMarkers, unprintedTokens } from './token-types.js'
import { compareTokens } from './tokens.js'
import { turnsOf } from './turns.js'

export async function compareServed(
  files: Pair,
  corpora: Feed<string>[],
  conversations: Feed<Conversation> | undefined,
  context: RunContext,
): Promise<Summary> {
  const pair = { ...files, judgeServed: judgeFor(files) }
  const text = await compareText(pair, corpora, context)
  const prompts = await comparePrompts(pair, conversations, context)
  const turns = await turnsOf(pair.previous)
  const stops = await compareStops(pair, turns, context.notes)
  const tokens = compareTokens(pair, context.notes)
  const onText = await textFindings(
    pair,
    text,
    { promptsAgree: prompts.count > 0 && prompts.differing === 0, tokensDiffer: tokens.length > 0 },
    context,
  )
  const compared = ['text', prompts.count > 0 && 'prompts', stops.ids.length > 0 && 'stops'].filter(Boolean)
  return {
    checked: text.checked + prompts.count,
    read: `${text.read}${prompts.count > 0 ? `, and ${prompts.read}` : ''}`,
    expected: `the export ${pair.current.name} has the ids of ${pair.previous.name}, for ${compared.join(', ')}`,
    measured: `${text.measured}${prompts.count > 0 ? `, and ${figure(prompts.differing)} of ${plural(prompts.count, 'prompt')}` : ''}`,
    metrics: { ...text.metrics, prompts: prompts.count, differingPrompts: prompts.differing },
    findings: errorsFirst([
      ...tokens,
      ...(await uncontrolledMarkers(pair, turns.plain, stops.ids)),
      ...unprintedTokens(pair, turns, stops.ids),
      ...onText,
      ...(await compareInTransformers(files, text.probes, text.kinds, context)),
      ...prompts.findings,
      ...stops.findings,
    ]),
  }
}
