import { quote } from '../../../core/quote.js'
import { finding, type Evidence, type Found } from '../../../core/report.js'
import { showTokens } from '../../../tokenizers/show.js'
import { releasedStopIds, type StopIds } from '../../../tokenizers/stop-ids.js'
import { partsOf, sourceOf, type LoadedTokenizer } from '../../../tokenizers/tokenizer.js'
import { sides, type Pair } from '../differences.js'
import { isUnsaid, statedOnlyBy } from '../stop-tokens.js'
import type { Turns } from './turns.js'

interface Stops {
  now: StopIds
  before: StopIds
  isGguf: boolean
  /** For a finding that this text shows. */
  evidence(text: string | undefined): Evidence
}

const show = (tokenizer: LoadedTokenizer, ids: number[]): string => showTokens(tokenizer, ids, 0, ids.length)

/** `ids` are those of the trained tokenizer, if they were compared. */
export async function compareStops(
  pair: Pair,
  turns: Turns,
  notes: Set<string>,
): Promise<{ ids: number[]; findings: Found[] }> {
  const { current, previous } = pair
  const [now, before] = [await releasedStopIds(current), await releasedStopIds(previous)]
  const silent = before.ids.length === 0 ? previous : now.ids.length === 0 && isUnsaid(current, now) && current
  if (silent) {
    notes.add(`${silent.name} names no EOS, so stop tokens were not compared. To compare them, give it eos.`)
    return { ids: [], findings: [] }
  }
  const both = sides(
    pair,
    `${show(previous, before.ids)}, from ${before.source}`,
    `${show(current, now.ids)}, from ${now.source}`,
  )
  const isGguf = sourceOf(partsOf(current)).gguf !== undefined
  const stops: Stops = { now, before, isGguf, evidence: (text = '') => ({ text: quote(text), ...both }) }
  return {
    ids: before.ids,
    findings: [...lost(pair, stops, turns, notes), ...(await gained(pair, stops, turns)), ...otherEos(pair, stops)],
  }
}

function lost({ current, previous }: Pair, stops: Stops, { opening, answers }: Turns, notes: Set<string>): Found[] {
  const { now, before, isGguf } = stops
  const missing = statedOnlyBy(before, now)
  if (missing.length === 0) return []
  if (isUnsaid(current, now)) {
    notes.add(`${current.name} comes without a model's configuration, so only its EOS was compared.`)
    return []
  }
  // Phi-3 lists the token that opens an answer, which the model is not trained to write.
  const written = missing.find((id) => !opening.includes(id) || answers.some((ids) => ids.includes(id)))
  return [
    finding('stop-tokens-changed', {
      severity: written === undefined ? 'warning' : 'error',
      summary: `the export runs on past a stop token${written === undefined ? ', though no answer has it' : ''}`,
      evidence: stops.evidence(previous.idToToken(written ?? missing[0]!)),
      cause: isGguf
        ? 'llama.cpp stops at the EOS, EOT and EOM of the file and at some names. It does not read generation_config.json.'
        : 'The two name other stop tokens.',
      fix: isGguf
        ? 'State it as eos_token_id, eot_token_id or eom_token_id, under tokenizer.ggml.'
        : 'Ship the generation_config.json of the trained model.',
    }),
  ]
}

async function gained({ current, previous }: Pair, stops: Stops, { answers }: Turns): Promise<Found[]> {
  const { now, before, isGguf } = stops
  const further = now.ids.filter((id) => !before.ids.includes(id) && id !== previous.special.eos)
  const hasOwnFinding = (id: number): boolean => id === current.special.eos && previous.special.eos !== undefined
  const stated = further.find((id) => !now.byName?.includes(id) && !hasOwnFinding(id))
  if (stated !== undefined) {
    return [
      finding('stop-tokens-changed', {
        summary: 'the export stops at a token that the model may pass',
        evidence: stops.evidence(current.idToToken(stated)),
        cause: 'It states a stop token that the trained model has not.',
        fix: `Take the id ${stated} out of ${isGguf ? 'its keys under tokenizer.ggml: eos, eot, eom, fim_pad, fim_rep and fim_sep' : now.source}.`,
      }),
    ]
  }
  for (const ids of answers) {
    const [early, end] = [further, before.ids].map((among) => ids.findIndex((id) => among.includes(id))) as [
      number,
      number,
    ]
    if (
      early === -1 ||
      !(await previous.decode(ids.slice(early, Math.max(end, 0)), { skipSpecialTokens: true })).trim()
    )
      continue
    return [
      finding('stop-tokens-changed', {
        summary: 'the export stops in the middle of an answer',
        evidence: { ...stops.evidence(current.idToToken(ids[early]!)), answer: quote(await previous.decode(ids)) },
        cause: 'The template writes this token inside an answer, and llama.cpp stops at it because of its name.',
        fix: 'Give the token another text, in the vocabulary and in the template.',
      }),
    ]
  }
  return []
}

function otherEos(pair: Pair, { now, before, isGguf }: Stops): Found[] {
  const { current, previous } = pair
  const [eos, trained] = [current.special.eos, previous.special.eos]
  if (eos === undefined || trained === undefined || eos === trained) return []
  const isHarmless = before.ids.includes(eos) && now.ids.includes(trained)
  const evidence = {
    text: quote(previous.idToToken(trained) ?? ''),
    ...sides(pair, show(previous, [trained]), show(current, [eos])),
  }
  return [
    finding('special-token-changed', {
      severity: isHarmless ? 'warning' : 'error',
      summary: `the export has another EOS${isHarmless ? ', though both stop at each' : ''}`,
      cases: [{ location: {}, note: 'the shortest text that shows it', evidence }],
      cause:
        'A server that stops at the EOS alone runs on past the end of an answer, and a template prints it as eos_token.',
      fix: isGguf
        ? `Set tokenizer.ggml.eos_token_id to ${trained}.`
        : 'Correct eos_token in its tokenizer_config.json.',
    }),
  ]
}
