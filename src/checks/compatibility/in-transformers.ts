import type { RunContext } from '../../core/context.js'
import { plural } from '../../core/numbers.js'
import { finding, MAX_CASES, type Finding } from '../../core/report.js'
import { asTransformersBuilds } from '../../tokenizers/rebuilt.js'
import { partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { addedSpecialTokens, differences, shortest, type Difference, type Pair } from './differences.js'
import { changedSettings } from './settings.js'

const FIX =
  'Restore tokenizer_class, its settings and added_tokens_decoder in tokenizer_config.json, and model_type in config.json.'

/** Compares the two as `AutoTokenizer` builds them. `known` is how each probe differs between their files. */
export async function compareInTransformers(
  files: Pair,
  probes: string[],
  known: (Difference | undefined)[],
  { signal, notes }: RunContext,
): Promise<Finding[]> {
  if (!isConfigured(files.current) || !partsOf(files.previous).files) return []
  const [current, previous] = await Promise.all([
    asTransformersBuilds(files.current),
    asTransformersBuilds(files.previous),
  ])
  if (current === files.current && previous === files.previous) return []
  const settings = changedSettings(files).join('; ')
  const cause = `transformers builds the steps of the tokenizer_class, whatever the file says${settings ? `, and ${settings}` : ''}.`
  if (!current || !previous) {
    const summary =
      'a class that we cannot reproduce is set up in another way, so the ids in transformers are not known'
    return settings && isConfigured(files.previous) ? [finding('encoding-changed', { summary, cause, fix: FIX })] : []
  }

  const pair = { current, previous }
  const kinds = await differences(pair, probes, { signal })
  const changed = (kind: Difference): string[] => probes.filter((_, i) => kinds[i] === kind && known[i] === undefined)
  const [split, renumbered] = [changed('split'), changed('renumbered')]
  const around = (await addedSpecialTokens(files, notes)).length > 0 ? [] : await addedSpecialTokens(pair, notes)
  const cases = [
    ...around,
    ...(await shortest(pair, split, 'split', signal)),
    ...(await shortest(pair, renumbered.slice(0, 1), 'renumbered', signal)),
  ]
  if (cases.length === 0) return []
  const count = around.length + split.length + renumbered.length
  const summary = `other ids in transformers for ${plural(count, 'probe')} on which the files agree`
  return [finding('encoding-changed', { count, summary, cases: cases.slice(0, MAX_CASES), cause, fix: FIX })]
}

/** An object or a bare file says nothing of its class. */
function isConfigured(tokenizer: LoadedTokenizer): boolean {
  const { files } = partsOf(tokenizer)
  return files !== undefined && (files.autoClass !== undefined || Object.keys(files.config.settings).length > 0)
}
