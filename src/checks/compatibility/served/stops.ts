import { quote } from '../../../core/quote.js'
import { finding, type Found } from '../../../core/report.js'
import { showTokens } from '../../../tokenizers/show.js'
import { releasedStopIds } from '../../../tokenizers/stop-ids.js'
import { partsOf, sourceOf, type LoadedTokenizer } from '../../../tokenizers/tokenizer.js'
import { findingIf } from '../../common/findings.js'
import { sides, type Pair } from '../differences.js'
import { isUnsaid } from '../stop-tokens.js'

const show = (tokenizer: LoadedTokenizer, ids: number[]): string => showTokens(tokenizer, ids, 0, ids.length)

/** `ids` are those of the trained tokenizer, if they were compared. */
export async function compareStops(pair: Pair, notes: Set<string>): Promise<{ ids: number[]; findings: Found[] }> {
  const { current, previous } = pair
  const [now, before] = [await releasedStopIds(current), await releasedStopIds(previous)]
  const silent = before.ids.length === 0 ? previous : now.ids.length === 0 && isUnsaid(current, now) && current
  if (silent) {
    notes.add(`${silent.name} names no EOS, so stop tokens were not compared. To compare them, give it eos.`)
    return { ids: [], findings: [] }
  }
  const [eos, trainedEos] = [current.special.eos, previous.special.eos]
  const isOtherEos = eos !== undefined && trainedEos !== undefined && eos !== trainedEos
  const missing = before.ids.filter((id) => !now.ids.includes(id) && !before.byName?.includes(id))
  const lost = isUnsaid(current, now) ? [] : missing
  if (!isOtherEos && missing.length > lost.length)
    notes.add(`${current.name} comes without a model's configuration, so only its EOS was compared.`)
  const isKnown = (id: number): boolean => before.ids.includes(id) || id === trainedEos
  const gained = now.ids.filter((id) => !isKnown(id) && !now.byName?.includes(id) && !(isOtherEos && id === eos))
  const isGguf = sourceOf(partsOf(current)).gguf !== undefined
  const textOf = (tokenizer: LoadedTokenizer, id: number): string => quote(tokenizer.idToToken(id) ?? '')

  const findings = findingIf(lost.length + gained.length > 0, 'stop-tokens-changed', {
    summary:
      lost.length > 0 ? 'the export runs on past a stop token' : 'the export stops at a token that the model may pass',
    evidence: {
      text: lost.length > 0 ? textOf(previous, lost[0]!) : textOf(current, gained[0]!),
      ...sides(
        pair,
        `${show(previous, before.ids)}, from ${before.source}`,
        `${show(current, now.ids)}, from ${now.source}`,
      ),
    },
    cause: isGguf
      ? 'llama.cpp stops at the EOS, EOT and EOM of the file and at some names. It does not read generation_config.json.'
      : 'The two name other stop tokens.',
    fix: isGguf
      ? 'State it as eos_token_id, eot_token_id or eom_token_id, under tokenizer.ggml.'
      : 'Ship the generation_config.json of the trained model.',
  })
  if (isOtherEos) {
    const isHarmless = before.ids.includes(eos) && now.ids.includes(trainedEos)
    const evidence = {
      text: textOf(previous, trainedEos),
      ...sides(pair, show(previous, [trainedEos]), show(current, [eos])),
    }
    findings.push(
      finding('special-token-changed', {
        severity: isHarmless ? 'warning' : 'error',
        summary: `the export has another EOS${isHarmless ? ', though both stop at each' : ''}`,
        cases: [{ location: {}, note: 'the shortest text that shows it', evidence }],
        cause:
          'A server that stops at the EOS alone runs on past the end of an answer, and a template prints it as eos_token.',
        fix: isGguf
          ? `Set tokenizer.ggml.eos_token_id to ${trainedEos}.`
          : 'Correct eos_token in its tokenizer_config.json.',
      }),
    )
  }
  return { ids: before.ids, findings }
}
