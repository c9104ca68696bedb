// Tests of the form of values that come from an address.

/** @typedef {(value: any) => boolean} Form */

/** @type {Form} */
export const isText = (value) => typeof value === "string";

/** @type {Form} */
export const isCount = (value) => Number.isSafeInteger(value) && value >= 0;

/** @type {Form} */
export const isRecord = (value) => !!value && typeof value === "object" && !Array.isArray(value);

/** @type {(...choices: unknown[]) => Form} */
export const oneOf =
  (...choices) =>
  (value) =>
    choices.includes(value);

/** @type {(form: Form) => Form} */
export const listOf = (form) => (value) => Array.isArray(value) && value.every(form);

/** @type {(form: Form) => Form} */
export const recordOf = (form) => (value) => isRecord(value) && Object.values(value).every(form);

/** @type {(...forms: Form[]) => Form} */
export const tupleOf =
  (...forms) =>
  (value) =>
    Array.isArray(value) &&
    value.length === forms.length &&
    forms.every((form, at) => form(value[at]));

/** @type {(fields: Record<string, Form>) => Form} It has one of the fields or more, and no other. */
export const someOf = (fields) => (value) => {
  const pairs = isRecord(value) ? Object.entries(value) : [];
  return (
    pairs.length > 0 && pairs.every(([key, x]) => Object.hasOwn(fields, key) && fields[key](x))
  );
};

/**
 * The defaults, with each given value that has its field's form: as a rule, its default's type.
 * @template {object} T
 * @param {T} defaults
 * @param {any} given
 * @param {Record<string, Form>} [forms]
 * @returns {T}
 */
export function overlaid(defaults, given, forms = {}) {
  const fitting = Object.entries(defaults).filter(([key, usual]) =>
    forms[key] ? forms[key](given?.[key]) : typeof given?.[key] === typeof usual,
  );
  return { ...defaults, ...Object.fromEntries(fitting.map(([key]) => [key, given[key]])) };
}
