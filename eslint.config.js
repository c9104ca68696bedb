import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: ["error", "smart"],
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": ["error", { destructuring: "all" }],
      // What `page/assembly.py`, which joins the modules, doesn't understand.
      "no-restricted-syntax": [
        "error",
        "ExportDefaultDeclaration, ExportAllDeclaration, ExportSpecifier, ImportDefaultSpecifier",
        "ImportExpression, ExportNamedDeclaration > VariableDeclaration[kind!='const']",
      ],
      "no-restricted-properties": [
        "error",
        ...MARKUP_SINKS.map((property) => ({ property, message: "A model's text stays text." })),
      ],
    },
  },
];
