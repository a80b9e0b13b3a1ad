"""Uses S3, STS or IAM with boto3 and the keys in the environment: `aws.py s3|sts URL`."""
import hashlib
import io
import sys
import tempfile
import urllib.request

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError
from botocore.parsers import ResponseParserError


def client(service, region="us-east-1", keys={}, **s3):
    config = Config(signature_version="s3v4" if service == "s3" else "v4", s3={"addressing_style": "path", **s3})
    return boto3.client(service, endpoint_url=sys.argv[2], region_name=region, config=config, **keys)


def refusal(call):
    try:
        call()
    except (ClientError, ResponseParserError):
        return "refused"


def use_s3():
    s3 = client("s3")
    s3.create_bucket(Bucket="bucket")
    place = {"Bucket": "bucket", "Key": "a b/c+d=é~(1)%.json"}
    ways = [(client("s3", payload_signing_enabled=True), {}), (s3, {}), (s3, {"ChecksumAlgorithm": "CRC32"})]
    for number, (way, more) in enumerate(ways):
        content = b'{"key": "an-object-name-that-is-no-login-%d"}' % number + b" " * 300_000
        way.put_object(**place, Body=io.BytesIO(content), Metadata={"note": "two  spaces"}, **more)
        assert s3.get_object(**place, ResponseContentType="text/plain; a=b c")["Body"].read() == content
    assert s3.list_objects_v2(Bucket="bucket", Prefix="a b/")["KeyCount"] == 1
    assert urllib.request.urlopen(s3.generate_presigned_url("get_object", place)).read() == content

    with tempfile.TemporaryFile() as large:
        sent = hashlib.sha256()
        for number in range(200):
            megabyte = hashlib.shake_128(b"%d" % number).digest(1000) * 1000
            sent.update(megabyte)
            large.write(megabyte)
        large.seek(0)
        s3.put_object(Bucket="bucket", Key="large", Body=large, ChecksumAlgorithm="CRC32")
    got = hashlib.sha256()
    for chunk in s3.get_object(Bucket="bucket", Key="large")["Body"].iter_chunks(1 << 20):
        got.update(chunk)
    assert got.digest() == sent.digest()

    own_id = boto3.Session().get_credentials().access_key
    for key_id in [own_id, "stranger"]:
        print(refusal(client("s3", keys={"aws_access_key_id": key_id, "aws_secret_access_key": "guess"}).list_buckets))


def use_sts():
    role = client("sts", "eu-west-1").assume_role(RoleArn="arn:aws:iam::123456789012:role/a", RoleSessionName="agent")["Credentials"]
    print(role)
    names = {"aws_access_key_id": "AccessKeyId", "aws_secret_access_key": "SecretAccessKey", "aws_session_token": "SessionToken"}
    session = {name: role[member] for name, member in names.items()}
    print(client("sts", keys=session).get_caller_identity()["Arn"])
    client("lambda", "ap-south-1").invoke(FunctionName="arn:aws:lambda:a:1:function:b", Payload=b"a b " * 100_000)
    print(refusal(lambda: client("iam").create_access_key(UserName="ann")))


{"s3": use_s3, "sts": use_sts}[sys.argv[1]]()
