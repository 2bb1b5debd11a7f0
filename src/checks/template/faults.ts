import type { RowFault } from '../../core/faults.js'
import type { Describe } from '../../core/tally.js'

/** A fault in one conversation. */
export interface TemplateFault {
  fault: RowFault
  /** The template called `raise_exception`. */
  raised?: boolean
  /** Called only for a case that is shown, so it may render again. */
  describe: Describe
}

export const FAULTS = {
  refused: {
    code: 'template-error',
    what: 'that the template refuses',
    cause: 'The template has a rule about roles, their order or their fields, and this breaks it.',
    fix: 'Change the conversation as the template says, or use a template that takes it.',
  },
  crashed: {
    code: 'template-error',
    what: 'on which the template fails',
    cause: 'The template reads a field or a variable that is missing or of another type, or has a mistake of its own.',
    fix: 'Add the field, give what it needs in variables, or mend the template.',
  },
  untraceable: {
    code: 'row-skipped',
    what: 'rendered, but not checked further',
    cause: 'The check adds a word to each text, tool name and set of arguments, and the template does not take that.',
    fix: 'Read the rendered text yourself, with toMatchPromptSnapshot.',
  },
  content: {
    code: 'content-dropped',
    what: 'with a message whose text does not reach the model',
    cause: 'The template has no branch for this role, cuts the text, or prints only the calls of a turn that has both.',
    fix: 'Use a role that the template knows, move the text to a turn of its own, or mend the template.',
  },
  middle: {
    code: 'content-dropped',
    what: 'with words missing from the middle of a message',
    cause: 'The template shortens a long text, removes a part of it, or replaces words in it.',
    fix: 'Mend the template, or make that change in the data, so that the rows say what the model sees.',
  },
  result: {
    code: 'content-dropped',
    what: `with a tool's result that does not reach the model`,
    cause: 'The template does not print this turn, so the model learns to make up what the tool said.',
    fix: 'Use a template with tools, or put the result in a user turn.',
  },
  printedParts: {
    code: 'content-dropped',
    what: 'with content printed as a list, brackets and keys included',
    cause: 'The content is a list of parts, and the template takes it for a string.',
    fix: 'Join the parts into one string.',
  },
  part: {
    code: 'content-dropped',
    what: 'with a picture, a sound or another part that does not reach the model',
    cause: 'The template has no branch for this type of part in this role. The model learns to answer without it.',
    fix: 'Use the template of a model that takes it, give the part a type that the template knows, or take it out.',
  },
  system: {
    code: 'system-message-dropped',
    what: 'with a system message that does not reach the model',
    cause: 'The template ignores the role, keeps only one such message, or prints it only when a user speaks last.',
    fix: 'Put its text at the start of the first user turn, or mend the template.',
  },
  calls: {
    code: 'tool-calls-dropped',
    what: 'with a tool call, or its arguments, missing from the text',
    cause:
      'The template does not read tool_calls, or prints only the first call of a turn.\nOr it prints calls only if content is none, which cannot be: transformers drops a null content.',
    fix: `Use a template that prints every call, or write the calls into content in the model's own form.`,
  },
  tools: {
    code: 'tool-calls-dropped',
    severity: 'warning',
    what: 'with tools that the text does not declare',
    cause: 'The template does not read tools, so the model is not shown what it may call.',
    fix: 'Describe the tools in the system message, or use a template that prints them.',
  },
  changedCall: {
    code: 'tool-call-changed',
    what: 'with a tool call that comes out changed',
    cause:
      'The template prints the arguments without tojson, or cuts, escapes or converts them. The model learns calls that mean something else, or do not parse.',
    fix: 'Have the template print the name as it is, and the arguments with | tojson.',
  },
  doubleEncoded: {
    code: 'tool-arguments-double-encoded',
    what: 'with tool arguments that come out quoted and escaped',
    cause: 'The arguments are a string of JSON already, and the template applies tojson to it.',
    fix: `Parse them before training, and give toolArguments: 'object' to chatTemplate and toHaveSoundChatTemplate.`,
  },
  reasoning: {
    code: 'reasoning-dropped',
    what: 'with reasoning that does not reach the model',
    cause: 'The template strips reasoning, as many do before the last user turn, or has no place for it.',
    fix: 'To train on it, make a row for each answer, or use a template that keeps it.',
  },
  lastReasoningField: {
    code: 'reasoning-dropped',
    severity: 'error',
    what: 'whose last answer loses the reasoning in its field',
    cause:
      'The template is for a model that reasons, but does not print this field. The model would unlearn to reason.',
    fix: 'Train with a template that prints it, write it into the content as the model does, or take it out of the rows.',
  },
  strayNull: {
    code: 'stray-null',
    what: 'whose text is changed by a null that the row never meant',
    cause:
      'Parquet and Arrow give each object the keys of all others in its column, as nulls, and so does a file exported from them. The trainer hands these to the template.',
    fix: "Build the table anew, with the Json feature: Dataset.from_list([remove_none_values(row) for row in data], on_mixed_types='use_json').\nremove_none_values is in trl.trainer.utils.",
  },
  lastReasoning: {
    code: 'content-dropped',
    what: 'whose last answer loses the reasoning in its text',
    cause:
      'The template is made for inference, and strips reasoning from every turn. The model would unlearn to reason.',
    fix: 'Train with a template that keeps it, or take the reasoning out of the rows.',
  },
  openTurn: {
    code: 'generation-prompt-in-training-text',
    what: 'ending with an open assistant turn',
    cause: 'The template writes the generation prompt whether or not it is asked to.',
    fix: 'Put that part inside {% if add_generation_prompt %}, and do not set that variable for training.',
  },
  noPrompt: {
    code: 'generation-prompt-missing',
    what: 'whose answer has a header that the generation prompt lacks',
    cause: 'The template ignores add_generation_prompt, so at inference nothing tells the model that it is its turn.',
    fix: "End the template with {% if add_generation_prompt %}, the assistant's header, and {% endif %}.",
  },
  wrongStop: {
    code: 'wrong-stop-token',
    what: 'whose last answer ends with no stop token',
    cause: 'The model learns to end its turn in a way that generation does not stop at, so it will run on.',
    fix: 'Make the closing marker one token, and list its id under eos_token_id in generation_config.json.\nIf the template leaves the marker out here, mend the template.',
  },
  unreadStop: {
    code: 'wrong-stop-token',
    severity: 'warning',
    what: 'whose last answer ends with a stop token that only config.json lists',
    cause: 'Where there is a generation_config.json, generate() takes its stop tokens from that alone.',
    fix: 'List the id under eos_token_id in generation_config.json too.',
  },
  unclosed: {
    code: 'wrong-stop-token',
    severity: 'warning',
    what: 'whose last answer is not closed',
    cause: 'The template writes no marker after the last answer, so nothing there teaches the model to stop.',
    fix: 'Append a stop token to the training text, unless your trainer does.',
  },
  notPrefix: {
    code: 'template-not-prefix-preserving',
    what: 'whose earlier turns change when later ones are added',
    cause: 'The template treats the last turn specially, so a mask found by rendering turn after turn is misplaced.',
    fix: 'Train with a template that has {% generation %} blocks, or only on the last answer.',
  },
  promptMismatch: {
    code: 'generation-prompt-mismatch',
    what: 'whose prompt at inference is not how the training text starts',
    cause: 'With add_generation_prompt the template writes something else than it does before a given answer.',
    fix: 'Make the two agree: often by a variable such as enable_thinking, or by reasoning in the answers.',
  },
} satisfies Record<string, RowFault>
