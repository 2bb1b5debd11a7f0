// What stands for a picture, a sound or a video in the text of a message.
import type { MediaKind } from '../../data/media.js'

/** LLaVA's and LLaMA-Factory's tag, and then the tokens of single models. A run of padding tokens is one medium's. */
const PATTERNS: Record<MediaKind, RegExp> = {
  image:
    /<image>|<image_(?:\d+|placeholder)>|<\|image(?:_\d+)?\|>|(?:<\|image_pad\|>)+|<\|IMAGE\|>|<start_of_image>(?:<image_soft_token>)*|(?:<image_soft_token>)+|(?:<IMG_CONTEXT>)+|\[IMG\]/g,
  audio:
    /<audio>|<\|audio(?:_\d+)?\|>|(?:<\|audio_pad\|>)+|(?:<\|AUDIO\|>)+|<start_of_audio>(?:<audio_soft_token>)*|(?:<audio_soft_token>)+/g,
  video: /<video>|<\|video(?:_\d+)?\|>|(?:<\|video_pad\|>)+|<\|VIDEO\|>/g,
}
const ANY = new RegExp(
  Object.values(PATTERNS)
    .map(({ source }) => source)
    .join('|'),
)

/** What models write before and after a placeholder. */
const OPENING =
  /<\|(?:vision_start|vision_bos|audio_bos|audio_start|begin_of_(?:image|video|audio))\|>|<im_start>|<img>/
const CLOSING =
  /<\|(?:vision_end|vision_eos|audio_eos|audio_end|end_of_(?:image|video|audio))\|>|<im_end>|<\/img>|<end_of_(?:image|audio)>|\.\/<\/(?:image|audio|video)>/

export function mayHoldPlaceholder(text: string): boolean {
  return ANY.test(text)
}

export function placeholdersIn(text: string, kind: MediaKind): RegExpExecArray[] {
  return [...text.matchAll(PATTERNS[kind])]
}

/** The text with spaces for the placeholders of these kinds, so that all else keeps its place. */
export function withoutPlaceholders(text: string, kinds: readonly MediaKind[]): string {
  // LLaVA writes <image> for a video too.
  return (kinds.includes('video') ? [...kinds, 'image' as const] : kinds).reduce((rest, kind) => {
    const whole = new RegExp(`(?:${OPENING.source})?(?:${PATTERNS[kind].source})(?:${CLOSING.source})?`, 'g')
    return rest.replace(whole, ({ length }) => ' '.repeat(length))
  }, text)
}

const CODE = /```[^]*?(?:```|$)|`[^`\n]*`/g
const END_TAG = /<\/(?:image|audio|video)>|\[\/IMG\]/i
const ON_MARKUP =
  /\b(?:html5?|svg|xml|rss|css|javascript|markup|browser|bbcode|src|href|usage)\b|[>\]]["'”]? (?:tag|element|token|placeholder)/i

/**
 * The placeholders of a user's text in a row without media, where a tag is more often spoken of than meant.
 * `whole` is all that the conversation says. `isExpected`: the row has a list for such media.
 */
export function meantPlaceholders(
  text: string,
  kind: MediaKind,
  whole: string,
  isExpected: boolean,
): RegExpExecArray[] {
  const prose = text.replace(CODE, ({ length }) => '`'.repeat(length))
  const found = placeholdersIn(prose, kind)
  if (found.length === 0 || END_TAG.test(whole)) return []
  const isOnMarkup = ON_MARKUP.test(whole)
  return found.filter(({ 0: tag, index }) => {
    const [before, after] = [
      prose.slice(Math.max(0, index - 20), index),
      prose.slice(index + tag.length, index + tag.length + 20),
    ]
    if (isExpected && index === 0 && /^\r?\n\p{Lu}/u.test(after)) return true
    // HTML has no <image>, so a question about a page may well start with one.
    if (isOnMarkup)
      return index === 0 && tag === '<image>' && /^\n?\p{Lu}/u.test(after) && !/\b(svg|xml|rss)\b/i.test(whole)
    if (isExpected) return true
    const opens = index === 0 && /^(?:\s*$|\r?\n|<|\s?\p{Lu}|\p{Script=Han})/u.test(after)
    return opens || (after.trim() === '' && /(?:\n|[.?!。？]\s?)$/.test(before))
  })
}
