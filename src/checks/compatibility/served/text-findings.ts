import type { RunContext } from '../../../core/context.js'
import { percent } from '../../../core/numbers.js'
import { finding, type Found } from '../../../core/report.js'
import { partsOf, sourceOf } from '../../../tokenizers/tokenizer.js'
import { addedSpecialTokens, type Pair } from '../differences.js'
import { changedDecoding } from '../settings.js'
import { casesOf, encodingChanged, summarize, type TextComparison } from '../text.js'
import { adviceOnSplits, EXPORT_AGAIN, SPACE_AFTER_MARKER } from './advice.js'

/** Above this share of a corpus, what the runtime does is no corner any more. */
const RUNTIME_CEILING = 0.05

const LIBERTIES = {
  cause:
    'llama.cpp does not compose characters (NFC), knows capitals only in ASCII, and takes texts such as </s> for control tokens.',
  fix: 'No export can change that. Send it text in NFC.',
}

const OTHER_DECODER = {
  cause:
    'The decoder differs, or the byte tokens of a GGUF are not of the type BYTE. The model is then misread in every such answer.',
  fix: EXPORT_AGAIN,
}

export async function textFindings(
  pair: Pair,
  text: TextComparison,
  { promptsAgree, tokensDiffer }: Record<'promptsAgree' | 'tokensDiffer', boolean>,
  { signal, notes }: RunContext,
): Promise<Found[]> {
  const { split, runtime } = text.of
  const findings: Found[] = []
  const cases = await casesOf(pair, text, 'split', signal)
  if (cases.length > 0) {
    const advice = tokensDiffer
      ? { cause: 'The two have other tokens.', fix: EXPORT_AGAIN }
      : await adviceOnSplits(pair)
    findings.push(encodingChanged(split, cases, advice))
  }
  const decoded = await changedDecoding(pair)
  if (decoded.length > 0)
    findings.push(
      finding('encoding-changed', { summary: 'the same ids decode to other text', cases: decoded, ...OTHER_DECODER }),
    )
  const around = await addedSpecialTokens(pair, notes)
  if (around.length > 0) {
    findings.push(
      finding('encoding-changed', {
        severity: promptsAgree ? 'warning' : 'error',
        summary: `other special tokens around a plain text${promptsAgree ? ', though chat prompts agree' : ''}`,
        cases: around,
        cause: 'One of the two adds a BOS or an EOS to a text, and the other adds none, or another.',
        fix: sourceOf(partsOf(pair.current)).gguf
          ? 'Correct add_bos_token, add_eos_token or their ids, under tokenizer.ggml.'
          : EXPORT_AGAIN,
      }),
    )
  }
  if (runtime.probes.length + runtime.documents > 0) {
    const isCommon = runtime.share > RUNTIME_CEILING
    if (isCommon)
      notes.add(
        `runtime-differs is in ${percent(runtime.share)} of a corpus, and above ${percent(RUNTIME_CEILING)} it is an error.`,
      )
    findings.push(
      finding('runtime-differs', {
        severity: isCommon ? 'error' : 'warning',
        count: runtime.probes.length + runtime.documents,
        summary: `${summarize(runtime)}, because of llama.cpp itself`,
        cases: await casesOf(pair, text, 'runtime', signal),
        places: runtime.places.stretches,
        ...(sourceOf(partsOf(pair.current)).gguf!.model === 'llama' ? SPACE_AFTER_MARKER : LIBERTIES),
      }),
    )
  }
  return findings
}
