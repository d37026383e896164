import js from "@eslint/js";
import typescript from "typescript-eslint";

export default typescript.config(js.configs.recommended, typescript.configs.strict, {
  rules: {
    "no-undef": "off", // the type checker knows the globals
    // Names come from users' programs, and must stay text.
    "no-restricted-syntax": [
      "error",
      "Identifier[name=/^(inner|outer)HTML$/]",
      "JSXIdentifier[name='dangerouslySetInnerHTML']",
    ],
  },
});
