import { UsageError } from '../../../core/errors.js'
import { listSome } from '../../../core/quote.js'
import { finding, MAX_CASES, type Found } from '../../../core/report.js'
import { partsOf, sourceOf } from '../../../tokenizers/tokenizer.js'
import { contrast } from '../../common/contrast.js'
import { findingIf } from '../../common/findings.js'
import type { Pair } from '../differences.js'
import { templatesInUse, withoutMarkup } from '../templates.js'
import { COPY_TEMPLATE } from './prompt-faults.js'

/** Where one of the two cannot make prompts. `isTrained`: the trained one can. */
export function withoutTemplate(
  { current, previous }: Pair,
  isTrained: boolean,
  isAsked: boolean,
  notes: Set<string>,
): Found[] {
  const { gguf, folder } = sourceOf(partsOf(current))
  if (isTrained && (gguf || (folder && folder.named === undefined && partsOf(current).files?.hidden === undefined))) {
    const cause = gguf
      ? 'llama.cpp then falls back to ChatML, whatever the model was trained on.'
      : 'A server has no way to prompt it.'
    return [
      finding('chat-template-changed', {
        summary: 'the export has no chat template',
        cause,
        fix: COPY_TEMPLATE,
      }),
    ]
  }
  const lack = `${(isTrained ? current : previous).name} has no chat template`
  if (isAsked) throw new UsageError(`${lack}, so no conversations can be compared.`)
  notes.add(`${lack}, so prompts were not compared.`)
  return []
}

/** Templates that differ, or are gone, although all prompts agree. Who writes the BOS has been tried. */
export async function untriedChanges({ current, previous }: Pair): Promise<Found[]> {
  const [now, before] = await Promise.all([templatesInUse(current), templatesInUse(previous)])
  const bare = (source = ''): string => withoutMarkup(source).replace(/\{\{-?bos_token-?\}\}/, '')
  const changed = now.size === 0 ? [] : [...before].filter(([name, source]) => bare(source) !== bare(now.get(name)))
  return findingIf(changed.length > 0, 'chat-template-changed', {
    severity: 'warning',
    count: changed.length,
    summary: `the export has another chat template or none, though no conversation that was tried shows it: ${listSome(changed.map(([name]) => name))}`,
    cases: changed
      .slice(0, MAX_CASES)
      .map(([note, trained]) => ({ location: {}, note, evidence: contrast({ trained, served: now.get(note) ?? '' }) })),
    cause: 'The change may lie in a branch for other roles, fields or variables.',
    fix: `${COPY_TEMPLATE} If it is meant, try your own with the option conversations.`,
  })
}
