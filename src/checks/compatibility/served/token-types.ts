import { plural } from '../../../core/numbers.js'
import { quote } from '../../../core/quote.js'
import type { Found } from '../../../core/report.js'
import { Tally } from '../../../core/tally.js'
import { isSpecial } from '../../../tokenizers/pieces.js'
import { showTokens } from '../../../tokenizers/show.js'
import { partsOf, sourceOf } from '../../../tokenizers/tokenizer.js'
import { sides, type Pair } from '../differences.js'
import { RESERVED } from './tokens.js'
import type { Turns } from './turns.js'

/** llama.cpp's converter makes a control token of each of these, special or not. */
const LOOKS_CONTROL = /^(<[|｜].*[|｜]>|<(pad|mask|2mass)>|\[@BOS@\])$/

/** The special tokens of a plain conversation, and the stops, that a GGUF does not state to be control tokens. */
export async function uncontrolledMarkers(pair: Pair, markers: number[], stops: number[]): Promise<Found[]> {
  const { current, previous } = pair
  const { gguf } = sourceOf(partsOf(current))
  const plain = new Tally()
  // The converter leaves a stop of Gemma 4's tool calls user-defined, and llama.cpp knows it.
  const unmended = stops.filter((id) => id === previous.special.eos || !gguf?.byName.control.includes(id))
  for (const id of new Set([...markers, ...unmended])) {
    const [text, kind] = [previous.idToToken(id), gguf?.kinds[id]]
    if (!text || gguf?.tokens[id] !== text || !isSpecial(previous, id) || kind === 'control' || kind === 'unknown')
      continue
    const served = showTokens(current, await current.encode(text), 0)
    plain.add({ note: `the shortest text that shows it; id ${id} is of the type ${kind}` }, () => ({
      evidence: { text: quote(text), ...sides(pair, `the special token ${id}`, served) },
    }))
  }
  return plain.findings('marker-not-control', {
    summary: `${plural(plain.count, 'turn marker')} that the GGUF does not make a control token`,
    cause:
      'A normal token is cut into pieces in a prompt. A user-defined one is printed in answers, and any text can spell it. llama.cpp mends only a few, by name.',
    fix: 'Give it the type 3, CONTROL, in tokenizer.ggml.token_type. The converter does so for a token with "special": true in added_tokens_decoder.',
  })
}

/** The tokens that training has as text, and that a server leaves out of an answer or misspells. */
export function unprintedTokens(
  { current, previous }: Pair,
  { plain, opening, answers }: Turns,
  stops: number[],
): Found[] {
  const { gguf } = sourceOf(partsOf(current))
  const markers = [...plain, ...opening].filter(
    (id) => LOOKS_CONTROL.test(previous.idToToken(id) ?? '') && !answers.some((ids) => ids.includes(id)),
  )
  const spared = new Set([...markers, ...stops, ...(gguf?.byName.control ?? []), ...(gguf?.byName.shown ?? [])])
  const [lost, perhapsMeant] = [new Tally(), new Tally()]
  for (const [id, token] of partsOf(previous).engine.vocabulary?.tokens ?? []) {
    const kind = gguf ? gguf.kinds[id] : isSpecial(current, id) ? 'special' : 'normal'
    const isByte = gguf !== undefined && gguf.model !== 'gpt2' && /^<0x[\dA-F]{2}>$/.test(token)
    if (isByte ? kind === 'byte' : kind === 'normal' || kind === 'user-defined') continue
    if (current.idToToken(id) !== token || isSpecial(previous, id) || spared.has(id) || RESERVED.test(token)) continue
    const tally = LOOKS_CONTROL.test(token) ? perhapsMeant : lost
    tally.add({ note: `id ${id} is ${gguf ? `of the type ${kind}` : kind}` }, () => ({
      evidence: { token: quote(token) },
    }))
  }
  const words = (tally: Tally): Pick<Found, 'summary' | 'cause' | 'fix'> => ({
    summary: `${plural(tally.count, 'token')} of ordinary text that the export will not print as such`,
    cause:
      'A server leaves special, control and unused tokens out of an answer, and prints the name of a byte token of another type.',
    fix: gguf
      ? 'Correct tokenizer.ggml.token_type: 1 is a normal token, 4 an added one and 6 a byte. The converter makes every <|…|> a control token.'
      : 'Give it "special": false, and do not list it among the special tokens.',
  })
  return [
    ...lost.findings('token-not-printed', words(lost)),
    ...perhapsMeant.findings('token-not-printed', { ...words(perhapsMeant), severity: 'warning' }),
  ]
}
