import { ChevronDown } from "lucide-preact";
import { type ComponentChildren, type ComponentProps, createContext } from "preact";
import { useContext, useId } from "preact/hooks";
import { classes } from "./classes";

const Labelled = createContext<{ id?: string; "aria-describedby"?: string; "aria-invalid"?: boolean }>({});

interface FieldProps {
  label: string;
  hint?: ComponentChildren;
  error?: string | null;
  warning?: string | null;
  children: ComponentChildren;
}

/** Labels the one Input, TextArea or Select inside it. */
export function Field({ label, hint, error, warning, children }: FieldProps) {
  const id = useId();
  const note = error || warning || hint;
  const control = { id, "aria-describedby": note ? `${id}-note` : undefined, "aria-invalid": Boolean(error) };
  return (
    <div class="field">
      <label class="field-label" for={id}>
        {label}
      </label>
      <Labelled.Provider value={control}>{children}</Labelled.Provider>
      {note && (
        <p id={`${id}-note`} class={classes("field-note", error ? "error" : warning && "warning")}>
          {note}
        </p>
      )}
    </div>
  );
}

type Control<Tag extends "input" | "textarea"> = ComponentProps<Tag> & { onValue?: (value: string) => void };

export function Input({ onValue, ...rest }: Control<"input">) {
  const shared = { ...useContext(Labelled), ...rest, class: classes("input", rest.class) };
  return <input onInput={(event) => onValue?.(event.currentTarget.value)} {...shared} />;
}

export function TextArea({ onValue, ...rest }: Control<"textarea">) {
  const shared = { ...useContext(Labelled), ...rest, class: classes("input", rest.class) };
  return <textarea rows={3} onInput={(event) => onValue?.(event.currentTarget.value)} {...shared} />;
}

interface SelectProps<V extends string> {
  value: V;
  options: readonly (V | { value: V; label: string; disabled?: boolean })[];
  onValue: (value: V) => void;
  disabled?: boolean;
  class?: string;
  "aria-label"?: string;
}

export function Select<V extends string>({ options, onValue, class: more, ...rest }: SelectProps<V>) {
  const labelled = useContext(Labelled);
  const choices = options.map((option) => (typeof option === "string" ? { value: option, label: option } : option));
  return (
    <span class={classes("select", more)}>
      <select class="input" onChange={(event) => onValue(event.currentTarget.value as V)} {...labelled} {...rest}>
        {choices.map(({ label, ...option }) => (
          <option key={option.value} {...option}>
            {label}
          </option>
        ))}
      </select>
      <ChevronDown />
    </span>
  );
}

interface SwitchProps {
  label: string;
  hint?: ComponentChildren;
  checked: boolean;
  onValue: (checked: boolean) => void;
  disabled?: boolean;
}

export function Switch({ label, hint, onValue, ...rest }: SwitchProps) {
  const id = useId();
  return (
    <div class="switch">
      <input
        id={id}
        type="checkbox"
        role="switch"
        aria-describedby={hint ? `${id}-note` : undefined}
        onChange={(event) => onValue(event.currentTarget.checked)}
        {...rest}
      />
      <div>
        <label class="field-label" for={id}>
          {label}
        </label>
        {hint && (
          <p id={`${id}-note`} class="field-note">
            {hint}
          </p>
        )}
      </div>
    </div>
  );
}
