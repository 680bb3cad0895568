import openai
import pytest
from support.replies import Status
from support.serving import RUN_TOKEN
from support.waiting import block_until

HELLO = [{"role": "user", "content": "Hi"}]


@pytest.fixture
def client(moot):
    with openai.OpenAI(base_url=f"{moot.url}/v1", api_key=RUN_TOKEN) as made:
        yield made


def test_teams_are_models(client):
    assert {"echo", "talk"} <= {model.id for model in client.models.list()}
    assert client.models.retrieve("echo").id == "echo"
    with pytest.raises(openai.NotFoundError, match="did you mean 'echo'"):
        client.chat.completions.create(model="ecko", messages=HELLO)


def test_the_answer_is_the_same_streamed_or_not(client, moot, models):
    models.script("writer", "A short story")
    whole = client.chat.completions.create(model="talk", messages=HELLO, temperature=0)
    assert (whole.choices[0].message.content, whole.choices[0].finish_reason) == ("A short story", "stop")
    assert whole.usage.completion_tokens == moot.chat(whole.id)["usage"]["output_tokens"] > 0

    with client.chat.completions.stream(model="talk", messages=HELLO, stream_options={"include_usage": True}) as stream:
        streamed = stream.get_final_completion()
    assert (streamed.choices[0].message.content, streamed.usage) == ("A short story", whole.usage)
    assert streamed.choices[0].message.reasoning_content == "writer: A short story\n\n"


def test_earlier_messages_reach_the_members(client, models):
    models.script("writer", "Ada")
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "I am Ada."}]},
        {"role": "assistant", "content": "Hello there."},
        {"role": "user", "content": "Who am I?"},
    ]
    client.chat.completions.create(model="talk", messages=messages)
    prompt = str(models.sent("writer")[-1])
    assert all(text in prompt for text in ("Be brief.", "I am Ada.", "Hello there.", "Who am I?"))


def test_a_limit_and_a_wait_are_answers_too(client):
    assert client.chat.completions.create(model="endless", messages=HELLO).choices[0].finish_reason == "length"
    assert client.chat.completions.create(model="asking", messages=HELLO).choices[0].message.content == "1: Hi"
    picking = client.chat.completions.create(model="manual", messages=HELLO)
    assert picking.id in picking.choices[0].message.content


def test_a_failed_chat_is_an_error_that_the_client_does_not_repeat(client, models):
    models.script("writer", Status(401, "bad key"))
    before = len(models.sent("writer"))
    with pytest.raises(openai.InternalServerError, match="can be resumed"):
        client.chat.completions.create(model="talk", messages=HELLO)
    assert len(models.sent("writer")) == before + 1
    with pytest.raises(openai.APIError, match="can be resumed"):
        list(client.chat.completions.create(model="talk", messages=HELLO, stream=True))


def test_an_image_is_refused_rather_than_dropped(client):
    content = [{"type": "image_url", "image_url": {"url": "data:image/png;base64,"}}]
    with pytest.raises(openai.BadRequestError, match="only text"):
        client.chat.completions.create(model="echo", messages=[{"role": "user", "content": content}])


def test_a_client_that_leaves_cancels_its_chat(client, moot):
    with client.chat.completions.create(model="gated", messages=HELLO, stream=True) as stream:
        chat = next(stream).id
    assert moot.rested(chat)["stop"]["reason"] == "cancelled"

    with pytest.raises(openai.APITimeoutError):
        impatient = client.with_options(timeout=0.5, max_retries=0)
        impatient.chat.completions.create(model="gated", messages=[{"role": "user", "content": "impatient"}])
    (found,) = block_until(lambda: moot.http.get("/api/chats?search=impatient&status=finished").json()["chats"])
    assert found["reason"] == "cancelled"
