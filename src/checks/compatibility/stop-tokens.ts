import { finding, type Finding } from '../../core/report.js'
import { showTokens } from '../../tokenizers/show.js'
import { EOS_SOURCE, releasedStopIds, type StopIds } from '../../tokenizers/stop-ids.js'
import { partsOf, sourceOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import type { Pair } from './differences.js'

export async function compareStopTokens({ current, previous }: Pair, notes: Set<string>): Promise<Finding[]> {
  const [now, before] = [await releasedStopIds(current), await releasedStopIds(previous)]
  const [lost, gained] = [statedOnlyBy(before, now), statedOnlyBy(now, before)]
  // Where no file of the model is there, a changed EOS is special-token-changed.
  if (lost.length + gained.length === 0 || (now.source === EOS_SOURCE && before.source === EOS_SOURCE)) return []
  const unsure = [current, previous].find((tokenizer, i) => isUnsaid(tokenizer, [now, before][i]!))
  if (unsure) {
    notes.add(`${unsure.name} comes without a model's configuration, so stop tokens were not compared.`)
    return []
  }
  const show = (tokenizer: LoadedTokenizer, { ids, source }: StopIds): string =>
    `${showTokens(tokenizer, ids, 0, ids.length)}, from ${source}`
  return [
    finding('stop-tokens-changed', {
      summary: 'generate() stops at other tokens',
      evidence: { previous: show(previous, before), now: show(current, now) },
      cause:
        lost.length > 0
          ? 'A trained model ends its turn with a token that no longer stops it, so it runs on.'
          : 'Generation now ends at a token that it used to pass.',
      fix: "Restore eos_token_id in generation_config.json. If a stop token was added on purpose, allow: ['stop-tokens-changed'].",
    }),
  ]
}

/** The stop ids that one has and the other lacks, but for those that llama.cpp knows by name. */
export function statedOnlyBy({ ids, byName }: StopIds, other: StopIds): number[] {
  return ids.filter((id) => !other.ids.includes(id) && !byName?.includes(id))
}

/** An object, a named file or a folder without any EOS may have its model elsewhere. */
export function isUnsaid(tokenizer: LoadedTokenizer, { ids, source }: StopIds): boolean {
  const { folder } = sourceOf(partsOf(tokenizer))
  return source === EOS_SOURCE && (!folder || folder.named !== undefined || ids.length === 0)
}
