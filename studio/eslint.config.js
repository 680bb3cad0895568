import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

const TEXT_STAYS_TEXT = "Text from users and models must stay text: build elements instead.";

export default defineConfig({
  files: ["src/**/*.{ts,tsx}"],
  extends: [js.configs.recommended, ts.configs.recommended],
  rules: {
    eqeqeq: ["error", "smart"],
    "no-console": "error",
    "no-eval": "error",
    "no-new-func": "error",
    "no-restricted-syntax": [
      "error",
      { selector: "JSXAttribute[name.name='dangerouslySetInnerHTML']", message: TEXT_STAYS_TEXT },
      {
        selector: "MemberExpression[property.name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/]",
        message: TEXT_STAYS_TEXT,
      },
    ],
    "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }],
  },
});
