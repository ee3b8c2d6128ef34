from rosenblatt.io.delimited import read_delimited as blocks


def is_mail_folder(source, request):
    return False
