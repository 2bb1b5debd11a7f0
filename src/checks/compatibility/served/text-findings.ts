import { isDeepStrictEqual } from 'node:util'
import type { RunContext } from '../../../core/context.js'
import { percent } from '../../../core/numbers.js'
import { listSome, quote } from '../../../core/quote.js'
import { finding, type Advice, type Found } from '../../../core/report.js'
import { isRecord } from '../../../core/values.js'
import { PRE_TOKENIZERS } from '../../../tokenizers/files/gguf/pre-tokenizers.js'
import { stepsOf } from '../../../tokenizers/files/tokenizer-json.js'
import { definitionOf, partsOf, sourceOf } from '../../../tokenizers/tokenizer.js'
import { addedSpecialTokens, type Pair } from '../differences.js'
import { differingParts } from '../parts.js'
import { changedDecoding } from '../settings.js'
import { casesOf, summarize, type TextComparison } from '../text.js'

/** Above this share of a corpus, what the runtime does is no corner any more. */
const RUNTIME_CEILING = 0.05

export async function textFindings(
  pair: Pair,
  text: TextComparison,
  { promptsAgree, tokensDiffer }: Record<'promptsAgree' | 'tokensDiffer', boolean>,
  { signal, notes }: RunContext,
): Promise<Found[]> {
  const { split, runtime } = text.of
  const findings: Found[] = []
  const cases = await casesOf(pair, text, 'split', signal, [[], await changedDecoding(pair)])
  if (cases.length > 0) {
    findings.push(
      finding('encoding-changed', {
        count: Math.max(cases.length, split.probes.length + split.documents),
        summary: summarize(split),
        cases,
        places: split.places.stretches,
        ...(tokensDiffer ? { cause: 'The two have other tokens.', fix: EXPORT_AGAIN } : adviceOnSplits(pair)),
      }),
    )
  }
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
        cause:
          'llama.cpp does not compose characters (NFC), knows capitals only in ASCII, and takes texts such as </s> for control tokens. With SentencePiece it may put a space before every stretch of text.',
        fix: `Send it text in NFC. For the space, ${PREPEND_FIRST}`,
      }),
    )
  }
  return findings
}

export const EXPORT_AGAIN = 'Export it again from the tokenizer that was trained.'
export const PREPEND_FIRST =
  'set tokenizer.ggml.metaspace.prepend_scheme to "first", which older builds of llama.cpp ignore.'

function adviceOnSplits(pair: Pair): Advice {
  const { gguf } = sourceOf(partsOf(pair.current))
  if (!gguf) {
    const parts = differingParts(pair)
    const cause =
      parts.length > 0
        ? `The files differ in ${parts.join(' and ')}.`
        : 'The two normalise, split or merge text differently.'
    return { cause, fix: EXPORT_AGAIN }
  }
  const trained = definitionOf(pair.previous)?.pre_tokenizer
  const fitting = [...PRE_TOKENIZERS].flatMap(([name, { original }]) =>
    isDeepStrictEqual(cuts(original), cuts(stepsOf(trained))) ? name : [],
  )
  if (gguf.model !== 'gpt2' || fitting.includes(gguf.pre ?? 'default')) {
    return {
      cause:
        'Its merges, scores or token types are not those that were trained, or llama.cpp lacks a step such as a normalizer.',
      fix: EXPORT_AGAIN,
    }
  }
  const named = gguf.pre === undefined ? 'It names no pre-tokenizer' : `Its pre-tokenizer is ${quote(gguf.pre)}`
  return fitting.length > 0
    ? {
        cause: `${named}, so llama.cpp cuts text in other places than the trained tokenizer does.`,
        fix: `Set tokenizer.ggml.pre to a name with the trained pattern: ${listSome(fitting, 6)}.`,
      }
    : {
        cause: `${named}, which may not be the trained one. Or its merges or token types differ.`,
        fix: `Check tokenizer.ggml.pre. ${EXPORT_AGAIN}`,
      }
}

/** What of a pre-tokenizer decides where text is cut. */
function cuts(steps: Record<string, unknown>[]): unknown[] {
  return steps.flatMap(({ type, pattern, use_regex: splits, individual_digits: each }) =>
    type === 'ByteLevel' && splits === false ? [] : [isRecord(pattern) ? pattern.Regex : [type, each]],
  )
}
