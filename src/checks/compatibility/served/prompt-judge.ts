import { quote } from '../../../core/quote.js'
import type { Evidence } from '../../../core/report.js'
import { firstMismatch, showTokens } from '../../../tokenizers/show.js'
import { partsOf, sourceOf } from '../../../tokenizers/tokenizer.js'
import { contrast } from '../../common/contrast.js'
import { sides, type Pair } from '../differences.js'
import { adviceOnSplits } from './advice.js'
import { PROMPT_FAULTS, type PromptFault } from './prompt-faults.js'
import { addedBos, type Prompt } from './prompter.js'

/** What is wrong with the served prompt, if anything. */
type Judge = (before: Prompt, now: Prompt) => Promise<[PromptFault, Evidence] | undefined>

export async function judgeOf(pair: Pair): Promise<Judge> {
  const { current, previous } = pair
  const { bos } = current.special
  const { gguf } = sourceOf(partsOf(current))
  const trainedAdds = (await addedBos(previous)) !== undefined
  // For Gemma 4, llama.cpp adds a BOS whatever the file says.
  const servedAdds = gguf !== undefined && gguf.model !== 'gemma4' && (await addedBos(current)) !== undefined
  const otherIds: PromptFault = {
    code: 'encoding-changed',
    what: 'with the same text and other ids',
    ...(await adviceOnSplits(pair)),
  }
  const countBos = (ids: number[]): number => ids.filter((id) => id === bos).length
  const isSame = (one: number[], other: number[]): boolean => firstMismatch(one, other) === undefined
  const textOf = async ({ text, ids }: Prompt): Promise<string> =>
    text ?? previous.decode(ids.filter((id) => previous.idToToken(id) !== undefined))

  function faultOf(before: number[], now: number[], isSameText: boolean): PromptFault {
    if (now[0] === bos && now.slice(1, 4).includes(bos!) && countBos(now) > countBos(before))
      return PROMPT_FAULTS.twoBos
    if (before[0] === previous.special.bos && isSame(before.slice(1), now)) return PROMPT_FAULTS.noBos
    if (trainedAdds && now[0] === bos && isSame(before, now.slice(1))) return PROMPT_FAULTS.unwrittenBos
    if (!isSameText) return PROMPT_FAULTS.otherText
    const isInside = [now.slice(1), now.slice(0, -1), now.slice(1, -1)].some((inner) => isSame(before, inner))
    return gguf && isInside ? PROMPT_FAULTS.addedToken : otherIds
  }

  return async (before, now) => {
    const isAlike = isSame(before.ids, now.ids)
    if (isAlike && !servedAdds) return undefined
    const texts = { trained: await textOf(before), served: await textOf(now) }
    const writesBos = (text: string): boolean => text.startsWith(current.idToToken(bos!)!)
    if (isAlike && (!writesBos(texts.served) || (trainedAdds && writesBos(texts.trained)))) return undefined
    const ids = isAlike ? [bos!, ...now.ids] : now.ids
    const fault = isAlike ? PROMPT_FAULTS.twoBosAsText : faultOf(before.ids, ids, texts.trained === texts.served)
    if (fault === PROMPT_FAULTS.otherText) return [fault, contrast(texts)]
    const at = firstMismatch(before.ids, ids)!
    const around = (await previous.decode(before.ids.slice(0, at))).length
    const from = Math.max(0, at - 2)
    return [
      fault,
      {
        text: quote(texts.served, { around }),
        ...sides(pair, showTokens(previous, before.ids, from), showTokens(current, ids, from)),
      },
    ]
  }
}
